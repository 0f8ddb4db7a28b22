from adaptive_frontend_apps.audio.recovery import Recovery


def restarts(recovery, running=True, round_trip_seconds=0.014, written=1000, dropouts=0):
    return recovery.needs_restart(
        running=running, round_trip_seconds=round_trip_seconds, written=written, dropouts=dropouts
    )


def test_a_backlog_is_cleared_once_for_each_dropout_that_leaves_one():
    recovery = Recovery()
    assert not restarts(recovery)
    assert not restarts(recovery, round_trip_seconds=0.2)  # a slow device
    assert not restarts(recovery, round_trip_seconds=0.03, dropouts=1)
    assert restarts(recovery, round_trip_seconds=0.2, dropouts=1)
    assert not restarts(recovery, round_trip_seconds=0.2, dropouts=1)


def test_it_gives_up_on_a_stopped_stream_only_while_restarts_bring_no_sound():
    recovery = Recovery()
    assert all(restarts(recovery, running=False, written=written) for written in range(1, 20))
    assert sum(restarts(recovery, running=False, written=20) for _ in range(20)) == 5
