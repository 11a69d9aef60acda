import dataclasses

import numpy as np
import pytest
from scipy import stats

from uwsim import InputError, Instruments, SensorModel, Sensors
from uwsim.sensors.delay import DelayLine


def readings(model, truth, period=0.1, name="gyro", latency=0.0):
    """Of one sensor, for a truth of shape (steps, worlds, width)."""
    _, worlds, width = truth.shape
    instruments = Instruments(Sensors(**{name: model}), {name: width}, worlds, period)
    instruments.start(None, np.arange(worlds), {name: truth[0]}, latency)
    rows = [instruments.read()[name]]
    for row in truth[1:]:
        instruments.push({name: row})
        rows.append(instruments.read()[name])
    return np.array(rows)


def clock(steps, period=0.1, worlds=1):
    return np.broadcast_to(period * np.arange(steps)[:, None, None], (steps, worlds, 1))


def test_perfect_sensors_give_the_truth_exactly():
    truth = np.random.default_rng(0).uniform(-3, 3, (20, 2, 3))
    for name in ("dvl", "attitude"):
        model = getattr(Sensors().updated(False), name)
        np.testing.assert_array_equal(readings(model, truth, name=name), truth)


def test_noise_is_normal_and_independent_across_time_worlds_and_axes():
    noise = readings(SensorModel(noise=0.3), np.zeros((4000, 4, 3))).reshape(4000, -1)
    assert stats.kstest(noise.ravel(), stats.norm(0, 0.3).cdf).pvalue > 0.001
    shifted = np.hstack([noise[2:], noise[1:-1], noise[:-2]])
    assert np.abs(np.corrcoef(shifted.T) - np.eye(36)).max() < 0.07


def test_bias_and_scale_last_for_an_episode():
    truth = np.broadcast_to(np.array([0.0, 1, 0, 1])[:, None, None], (4, 3000, 2))
    found = readings(SensorModel(bias=0.2, scale=0.05), truth)
    np.testing.assert_array_equal(found[:2], found[2:])
    assert found[0].std() == pytest.approx(0.2, rel=0.03)
    assert (found[1] - found[0]).std() == pytest.approx(0.05, rel=0.03)


@pytest.mark.parametrize("rate", [0, 10, 200])
def test_the_allan_variance_is_that_of_white_noise_and_a_random_walk(rate):
    noise, drift, period = 0.02, 0.01, 0.1
    found = readings(SensorModel(noise, 1.0, drift, rate), np.zeros((2048, 64, 3)), period)
    for size in (1, 8, 64):
        means = found.reshape(-1, size, 64 * 3).mean(axis=1)
        expected = noise**2 / size + drift**2 * period * (2 * size**2 + 1) / (6 * size)
        assert np.mean(np.diff(means, axis=0) ** 2) / 2 == pytest.approx(expected, rel=0.05)


def test_a_slow_sensor_holds_each_sample_with_its_noise():
    found = readings(SensorModel(rate=2, delay=0.2), clock(14))[:, 0, 0]
    np.testing.assert_allclose(found, [0] * 7 + [0.5] * 5 + [1] * 2, atol=1e-12)
    noisy = readings(SensorModel(noise=1, rate=2, delay=0.2), clock(14))[:, 0, 0]
    assert np.flatnonzero(np.diff(noisy)).tolist() == [1, 6, 11]


@pytest.mark.parametrize("seed", range(8))
def test_a_reading_is_as_old_as_its_delays_and_at_most_one_sample_more(seed):
    random = np.random.default_rng(seed)
    delay, period = (1.0, 0.1) if seed < 2 else random.uniform((0, 0.02), (1, 0.2))
    rate, latency = random.uniform(0.5, 30) * (seed % 2), np.r_[0, random.uniform(0, 1, 3), 1]
    times = clock(400, period, worlds=5)
    found = readings(SensorModel(rate=rate, delay=delay), times, period, latency=latency)
    extra = (times - found)[250:, :, 0] - delay - latency
    assert extra.min() > -1e-6 and extra.max() < (rate and 1 / rate) + 1e-6
    np.testing.assert_allclose(found * rate, np.rint(found * rate), atol=1e-6)


def test_a_delayed_heading_crosses_the_seam_the_short_way():
    turning = 2.0 * clock(100)
    found = readings(SensorModel(delay=0.13), np.angle(np.exp(1j * turning)), name="compass")
    np.testing.assert_allclose(found[2:], np.angle(np.exp(1j * (turning[2:] - 0.26))), atol=1e-9)
    noisy = readings(SensorModel(noise=0.1), np.full((100, 1, 1), np.pi), name="compass")
    assert 2.7 < np.abs(noisy).min() < np.abs(noisy).max() <= np.pi


def test_readings_are_rounded_to_the_resolution():
    found = readings(SensorModel(resolution=0.25), clock(5) - 0.2)
    assert found.ravel().tolist() == [-0.25, 0, 0, 0, 0.25]


def test_a_world_equals_a_single_one_whenever_it_starts_and_whatever_else_is_sensed():
    random, widths = np.random.default_rng(1), {"gyro": 3, "compass": 1, "dvl": 3}
    batch = Instruments(Sensors(), widths, 3, 0.04)
    single = Instruments(Sensors(), {"dvl": 3, "compass": 1}, 1, 0.04)
    for step in range(90):
        truth = {name: random.normal(size=(3, width)) for name, width in widths.items()}
        own = {name: value[1:2] for name, value in truth.items()}
        batch.push(truth)
        single.push(own)
        if step in (0, 7):
            batch.start([2, 1], [5, 9 + step], truth, [0.0, 0.13])
            single.start(None, 9 + step, own, 0.13)
        elif step % 11 == 0:
            batch.start(0, step, truth)
        batch.read()["dvl"][:] = 0  # Neither reading nor writing to the result changes anything.
        for name, value in single.read().items():
            np.testing.assert_array_equal(batch.read()[name][1:2], value)


def test_settings_switch_and_update():
    perfect = Sensors().updated(False)
    assert set(vars(perfect).values()) == {SensorModel()}
    assert perfect.updated(True) == Sensors()
    changed = perfect.updated({"dvl": True, "compass": {"bias_deg": 180}})
    assert changed == dataclasses.replace(
        perfect, dvl=Sensors().dvl, compass=SensorModel(bias=np.pi)
    )


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: SensorModel(delay=1.5), "delay must be between 0 and 1"),
        (lambda: SensorModel(rate=0.01), "rate must be 0 or at least"),
        (lambda: Sensors(gyro=0.1), "gyro must be a SensorModel"),
        (lambda: Sensors().updated({"giro": True}), "did you mean 'gyro'"),
        (lambda: Sensors().updated({"gyro": {"nois": 1}}), "did you mean 'noise'"),
        (lambda: Instruments(Sensors(), {"sonar": 1}, 1, 0.1), "unknown sensor 'sonar'"),
        (lambda: Instruments(Sensors(), {"jaw": 1}, 1, 0.1).push({}), "jaw.*missing"),
        (lambda: readings(SensorModel(), clock(1), latency=2), "latency must be between"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(InputError, match=words):
        mistake()


def test_a_delay_line_interpolates_each_world_by_its_own_delay():
    line = DelayLine(2, 1, longest_steps=2.5)
    for step in range(12):
        line.push(np.full((2, 1), float(step)))
    np.testing.assert_allclose(line.read(np.array([0.25, 2.5])), [[10.75], [8.5]])
