"""Turn a video into a small looping picture, as for the README.

uwsim demo && python examples/animation.py demo.mp4 docs/media/demo.webp
"""

import sys

import av


def main(source: str, target: str) -> None:
    with av.open(source) as video:
        first, *rest = [frame.to_image(width=720, height=408) for frame in video.decode(video=0)][
            ::2
        ]
    first.save(target, save_all=True, append_images=rest, duration=67, loop=0, quality=55)


if __name__ == "__main__":
    main(*sys.argv[1:])
