"""One picture of each built-in task, as its expert is at work: tasks.jpg."""

import cv2
import gymnasium as gym
import numpy as np

import uwsim  # noqa: F401
from uwsim.agents import load_policy

# The step at which each is pictured, and its arguments.
SHOTS = {
    "ROVHover": (8, {"tether": True}),
    "ROVTrack": (150, {}),
    "UVMSGrasp": (70, {"object_count": 3}),
    "BravoReach": (4, {}),
    "BravoGrasp": (55, {"object_count": 3}),
    "BravoHotstab": (22, {"render_camera": "scene"}),
}


def picture(task, steps, settings):
    view = {"render_mode": "rgb_array", "render_size": (640, 880)}
    env = gym.make(f"uwsim/{task}-v0", obs_mode="state", **view, **settings)
    observation, _ = env.reset(seed=1)
    expert = load_policy("expert", env)
    for _ in range(steps):
        observation = env.step(expert(observation))[0]
    frame = cv2.resize(env.render(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    cv2.putText(frame, task, (10, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 1, cv2.LINE_AA)
    return frame


frames = [picture(task, *shot) for task, shot in SHOTS.items()]
sheet = np.vstack([np.hstack(frames[:3]), np.hstack(frames[3:])])
cv2.imwrite("tasks.jpg", sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
