"""Copying what envs print."""

import sys
import weakref

from walker_tui.host.output import Transcript


def test_the_stream_outlasts_its_use_for_a_thread_that_is_still_printing():
    transcript = Transcript()
    with transcript.copying_this_thread():
        print("a line")
        stream = weakref.ref(sys.stdout)
    assert list(transcript.lines) == ["a line"]
    assert stream() is not None and stream() is not sys.stdout
