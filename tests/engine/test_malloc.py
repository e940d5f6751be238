import os
import platform
import subprocess
import sys

import pytest

from corpusmill.engine.malloc import GLIBC_TUNABLES

PROGRAM = """
import threading, psutil
from corpusmill.engine.malloc import trim_heap

before = psutil.Process().memory_info().rss
thread = threading.Thread(target=lambda: [b"x" * 10_000_000 for _ in range(5)])
thread.start()
thread.join()
trim_heap()
print(psutil.Process().memory_info().rss - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_what_a_thread_has_freed_is_given_back():
    environment = os.environ | {"GLIBC_TUNABLES": GLIBC_TUNABLES}
    kept_bytes = int(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))
    assert kept_bytes < 10_000_000
