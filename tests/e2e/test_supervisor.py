import signal
import socket

import pytest

from tests.support import harm
from tests.support.servers import free_port, listens
from tests.support.stack import Stack
from tests.support.waiting import eventually


@pytest.fixture
def own_stack(tmp_path):
    stack = Stack(tmp_path)
    yield stack
    stack.stop()


def start_without_waiting_for_the_model(stack):
    stack.start(wait=False)
    eventually(lambda: all(map(stack.service, harm.SERVICES)), seconds=600)


def test_services_that_die_are_restarted_and_leave_no_children(stack):
    services = [stack.service(name) for name in (harm.WEB, "router_queue", "beat")]
    children = [child for service in services for child in service.children()]

    harm.kill(*services)

    harm.wait_until_gone(children)
    stack.wait_until_ready()
    assert stack.ingest("a.txt", "Back again.", kb=stack.create_kb())["status"] == "success"
    eventually(lambda: stack.service("beat"))


def test_a_service_with_a_frozen_process_is_replaced(stack):
    pool = stack.service("pixelrag_queue")
    [worker] = eventually(pool.children)

    with harm.frozen(worker):
        harm.wait_until_gone([worker, pool])

    eventually(lambda: stack.service("pixelrag_queue"))
    stack.wait_until_ready()
    assert "pixelrag_queue is frozen; restarting it" in stack.log.read_text()


def test_a_second_copy_on_the_same_data_is_refused(stack):
    second = stack.manage("up", "--port", free_port())

    assert second.returncode == 1
    assert f"already running on {stack.data_dir}" in second.stderr
    stack.wait_until_ready()


def test_a_busy_port_is_refused_with_the_way_to_choose_another(own_stack):
    with socket.create_server(("127.0.0.1", own_stack.port)):
        refusal = own_stack.manage("up", "--port", own_stack.port)

    assert refusal.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{own_stack.port}" in refusal.stderr
    assert "--port" in refusal.stderr


def test_ctrl_c_stops_everything_quietly(own_stack):
    own_stack.start()
    processes = own_stack.processes()

    own_stack.process.send_signal(signal.SIGINT)

    assert own_stack.process.wait(60) == 0
    harm.wait_until_gone(processes)
    assert not listens(own_stack.port)
    log = own_stack.log.read_text()
    assert log.endswith("Stopped.\n")
    assert "Traceback" not in log


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_process_outlives_a_supervisor_that_is_ended_as_it_starts(own_stack, sent, code):
    start_without_waiting_for_the_model(own_stack)
    processes = own_stack.processes()

    own_stack.process.send_signal(sent)

    assert own_stack.process.wait(60) == code
    harm.wait_until_gone(processes)
