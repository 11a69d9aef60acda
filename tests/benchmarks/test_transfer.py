from uwsim.benchmarks.transfer import emulated, transfer
from uwsim.hardware import RealBravoEnv, SafetyStop

PATIENT = {"safety": {"command_life": 1, "pause_after": 2, "stop_after": 5, "hang_after": 60}}


def test_one_policy_reaches_in_the_simulator_and_through_the_real_env():
    (row,) = transfer(grasp=0, reach=1, hover=0, first_seed=0, hardware=PATIENT)
    assert row["simulated"] == row["emulated"] == "1/1 (21% to 100%)"
    assert row["stops"] == "0"


def test_a_stop_fails_its_episode_and_is_reported(monkeypatch):
    def stopped(env):
        raise SafetyStop("the link is lost")

    monkeypatch.setattr(RealBravoEnv, "enable", stopped)
    result, stops = emulated("BravoReach", 2, 0, hardware=PATIENT)
    assert result.successes == 0
    assert stops == ["the link is lost"] * 2
