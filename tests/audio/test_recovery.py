from adaptive_frontend_apps.audio.recovery import Recovery

PROMPT, LATE = 0.014, 0.2


def restarts(recovery, heard_seconds, round_trip_seconds=PROMPT, running=True, dropouts=0):
    return recovery.needs_restart(
        running=running, round_trip_seconds=round_trip_seconds, heard_seconds=heard_seconds, dropouts=dropouts
    )


def test_every_backlog_is_cleared_even_at_the_start_or_with_no_dropout():
    recovery = Recovery(PROMPT)
    for minute in range(10):
        assert restarts(recovery, 60 * minute + 0.1, LATE)
        assert not restarts(recovery, 60 * minute + 30)


def test_a_slow_device_is_restarted_ever_more_rarely_but_after_any_dropout():
    recovery, times = Recovery(PROMPT), []
    for turn in range(4 * 3600):
        filling = times and turn / 4 < times[-1] + 0.3  # it seems prompt for a moment, while its buffers fill
        if restarts(recovery, turn / 4, PROMPT if filling else LATE):
            times.append(turn / 4)
    assert sum(time > 60 for time in times) <= 3
    assert restarts(recovery, 3600, LATE, dropouts=1)
    assert not restarts(recovery, 3601, LATE, dropouts=1)


def test_it_gives_up_on_a_stopped_stream_only_while_restarts_bring_no_sound():
    recovery = Recovery(PROMPT)
    assert all(restarts(recovery, seconds, running=False) for seconds in range(1, 20))
    assert sum(restarts(recovery, 20, running=False) for _ in range(20)) == 5
