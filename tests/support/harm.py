"""Ways to hurt a stack. They reach only processes that the stack itself started."""

import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.waiting import eventually

MILVUS = "milvus_lite"
TEXT_MODEL = "serve_text_model"
WEB = "serve_web"
QUEUES = ("router_queue", "knowhere_queue", "pixelrag_queue", "ops_queue")
SERVICES = (WEB, TEXT_MODEL, "serve_vision_model", MILVUS, *QUEUES, "beat")


def is_gone(process):
    """An orphan stays a zombie where nothing reaps it, as in many containers."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until_gone(processes)


def wait_until_gone(processes):
    eventually(lambda: all(map(is_gone, processes)), every=0.02)


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


@contextmanager
def hung(stack, service):
    """The service accepts connections and never answers, and the supervisor leaves it so."""
    victim = eventually(lambda: stack.service(service))
    with frozen(psutil.Process(stack.process.pid)), frozen(victim):
        yield


@contextmanager
def dead(stack, service):
    """The service is killed, and the supervisor cannot restart it until the block ends."""
    victim = eventually(lambda: stack.service(service))
    with frozen(psutil.Process(stack.process.pid)):
        kill(victim)
        yield


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def wipe_milvus(stack):
    """Its folder goes while it is frozen, so that its successor cannot open half of it."""
    milvus = eventually(lambda: stack.service(MILVUS))
    trash = Path(tempfile.mkdtemp(dir=stack.folder))
    with frozen(milvus):
        with suppress(FileNotFoundError):
            (stack.data_dir / "milvus").rename(trash / "milvus")
        kill(milvus)
    shutil.rmtree(trash)
