import time

import pyarrow as pa
import pytest

from starclock.support.threads import made_ahead, map_in_threads


def slowly(number):
    time.sleep(0.002 * (number % 3))
    return 12 // (20 - number)


@pytest.mark.parametrize("spread", [map_in_threads, lambda f, items: made_ahead(map(f, items))])
@pytest.mark.parametrize("cores", [1, 2])
def test_threads_keep_the_order_and_pass_errors_on(monkeypatch, spread, cores):
    monkeypatch.setattr(pa, "cpu_count", lambda: cores)
    assert list(spread(slowly, range(20))) == list(map(slowly, range(20)))
    with pytest.raises(ZeroDivisionError):
        list(spread(slowly, range(30)))
