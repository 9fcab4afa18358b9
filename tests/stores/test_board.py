"""The job engine on a real Redis, with steps of this file's own, taken by hand."""

import subprocess
import sys

import pytest
from kombu.exceptions import OperationalError

from resight.jobs.engine.board import JOBS_A_PAGE, board, new_job
from resight.jobs.engine.broker import celery
from resight.jobs.engine.step import Fork, Outcome, Step, Wait
from resight.jobs.engine.worker import Worker, make_way
from resight.stack.ports import free_port
from resight.stack.programs import installed_programs
from tests.instance import eventually


class Count(Step):
    service = "ranking"
    number: int = 0


@pytest.fixture(autouse=True)
def empty_board(configure, redis, monkeypatch):
    monkeypatch.setattr(Worker, "current", None)
    configure()


def started(step=None):
    return board().start(new_job("search", "c"), "search", [step or Count()]).id


def claimed(redis, job_id, part="0"):
    step_id = f"{job_id}/{part}"
    return board().claim(step_id, redis.hget(f"resight:board:step:{step_id}", "token").decode())


def test_old_results_make_way_in_a_small_redis(redis):
    limit, running = redis.config_get("maxmemory")["maxmemory"], started()
    redis.config_set("maxmemory", 20_000_000)
    try:
        jobs = []
        for _ in range(100):
            jobs.append(started())
            board().report(claimed(redis, jobs[-1]), Outcome(result={"hits": "x" * 300_000}), 0)
    finally:
        redis.config_set("maxmemory", limit)
    assert [job for job in jobs if board().get(job)] == jobs[-3:]
    assert [job.id for job in board().recent()] == [*reversed(jobs[-3:]), running]


def test_jobs_are_listed_by_the_page_and_without_results(redis):
    jobs = [started() for _ in range(JOBS_A_PAGE + 2)]
    for job in jobs[1:]:
        board().report(claimed(redis, job), Outcome(result={"hits": []}), 0)
    redis.config_resetstat()
    listed = list(board().recent())
    assert [job.id for job in listed] == jobs[::-1]
    assert {(job.state, job.result) for job in listed} == {("succeeded", None), ("queued", None)}
    assert [job.id for job in board().recent(active=True)] == jobs[:1]
    assert redis.info("commandstats")["cmdstat_fcall"]["calls"] == 3


def test_a_job_says_what_it_waits_for_until_it_goes_on(redis):
    job = started()
    claim = claimed(redis, job)
    board().report(claim, Wait(0, "A download."), 0)
    assert board().get(job).waiting == "A download."
    board().report(claim, Count(number=1), 0)
    assert board().get(job).waiting is None


def test_a_fork_joins_once_every_branch_has_ended(redis):
    job = started()
    board().report(claimed(redis, job), Fork([Count(), Count()], Count(progress=0.8)), 0)
    for branch, progress in (("2", 0.4), ("1", 0.8)):
        board().report(claimed(redis, job, f"0.{branch}"), Outcome(result={"branch": branch}), 0)
        assert board().get(job).progress == progress
    assert [outcome.result["branch"] for outcome in board().branches(claimed(redis, job))] == ["1", "2"]


@pytest.mark.parametrize(("field", "value"), [("arguments", '{"numb'), ("task", "FromAnotherRelease")])
def test_a_step_that_cannot_be_read_starts_over_or_fails_by_name(redis, field, value):
    known, unknown = started(), started()
    worker = Worker("ranking", print, print, lambda claim: Count(number=7) if claim.job_id == known else None)
    worker.handle(Count, lambda step, _: Outcome(result={"number": step.number}))
    for job in (known, unknown):
        redis.hset(f"resight:board:step:{job}/0", field, value)
        worker.take(claimed(redis, job))
    worker.take(claimed(redis, known))
    assert board().get(known).result == {"number": 7}
    assert board().get(unknown).error.code == "damaged"


def test_a_long_step_makes_way_for_a_search(redis):
    def count(step, _):
        make_way()
        order.append(step.number)
        return Outcome()

    order, worker = [], Worker("ranking", print, print)
    worker.handle(Count, count)
    long = board().start(new_job("add", "c"), "bulk", [Count(number=0)]).id
    searches = [started(Count(number=number)) for number in (1, 2)]
    worker.take(claimed(redis, long))
    assert order == [1, 2, 0]
    assert {board().get(job).state for job in (long, *searches)} == {"succeeded"}


HANGS_ONCE = """
import time
from resight.jobs.engine import worker
from tests.stores.test_board import Count, Outcome

def count(step, claim):
    if claim.attempt == 1:
        time.sleep(600)
    return Outcome(result={"attempt": claim.attempt})

worker.STEP_SECONDS = 1
service = worker.Worker("ranking", print, lambda: None)
service.handle(Count, count)
service.main()
"""


def test_a_step_that_hangs_ends_its_process_and_is_taken_again():
    job = started()
    with subprocess.Popen([sys.executable, "-c", HANGS_ONCE], stderr=subprocess.PIPE, text=True) as service:
        try:
            assert board().get(job, 60).result == {"attempt": 2}
        finally:
            service.terminate()
        assert "in count" in service.stderr.read()
    assert service.returncode == 0


def test_the_broker_checks_certificates(configure, self_signed, tmp_path):
    port, (certificate, key) = free_port(), self_signed
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no".split()
    files = ["--tls-cert-file", certificate, "--tls-key-file", key]

    def refusal(host, query=""):
        configure(redis_url=f"rediss://{host}:{port}/0{query}")
        try:
            with celery().connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            return str(error)

    command = [installed_programs() / "redis-server", *options, *files]
    with subprocess.Popen(command, cwd=tmp_path, env={}, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: refusal("127.0.0.1", f"?ssl_ca_certs={certificate}") is None)
            assert "certificate verify failed" in refusal("127.0.0.1")
            assert "mismatch" in refusal("localhost", f"?ssl_ca_certs={certificate}")
        finally:
            server.kill()
