"""python -m tests.chaos --stack cluster --documents 1000 --faults 200 --seed 1"""

import argparse
import pickle
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.chaos import corpus
from tests.chaos.contents import read_contents
from tests.chaos.faults import CLUSTER
from tests.chaos.storm import PATIENCE, weather
from tests.chaos.verdict import judge
from tests.support.rigging import rigged
from tests.support.servers import S3, Postgres, Redis
from tests.support.stack import Stack

SETTINGS = {"celery__retry_backoff": 0.2, "celery__lease_seconds": 4}
EXAMPLES = 5
STARTED = time.monotonic()


def main():
    options = parse_arguments()
    folder = Path(tempfile.mkdtemp(prefix="eagle-chaos-"))
    log(f"logs and data are in {folder}, and stay there unless the run passes")
    documents = corpus.generate(options.documents, seed=options.seed)
    calm = calm_contents(folder / "calm", documents, options.calm)
    with running(options.stack, folder / "storm", options.sabotage) as stack:
        storm = weather(
            stack,
            documents,
            faults=options.faults,
            seed=options.seed,
            only=options.only,
            patience=options.patience,
            log=log,
        )
        findings = judge(stack, storm, documents, calm)
    report(storm, calm, findings)
    if any(findings.values()):
        sys.exit("FAILED")
    shutil.rmtree(folder)
    log("PASSED")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    parser.add_argument("--stack", choices=["embedded", "cluster"], default="embedded")
    parser.add_argument("--documents", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=CLUSTER, help="deal no other kinds of fault")
    parser.add_argument(
        "--sabotage", choices=["reconciler", "fencing"], help="switch it off; the run should fail"
    )
    parser.add_argument(
        "--calm", type=Path, help="a file that keeps the calm run, for others on the same documents"
    )
    parser.add_argument(
        "--patience", type=float, default=PATIENCE, help="seconds after which work counts as stuck"
    )
    return parser.parse_args()


def calm_contents(folder, documents, kept):
    if kept and kept.exists():
        kept_documents, contents = pickle.loads(kept.read_bytes())
        if kept_documents == documents:
            return contents
    log("calm run")
    with running("embedded", folder) as stack:
        contents = read_contents(stack, weather(stack, documents, faults=0, seed=0).kb)
    if kept:
        kept.write_bytes(pickle.dumps((documents, contents)))
    return contents


@contextmanager
def running(kind, folder, sabotage=None):
    env = rigged(f"no_{sabotage}") if sabotage else None
    with ExitStack() as cleanup:
        s3, postgres, redis, urls = None, None, None, {}
        if kind == "cluster":
            s3, postgres, redis = (cleanup.enter_context(it()) for it in (S3, Postgres, Redis))
            urls = {"postgres__dsn": postgres.url, "celery__broker_url": redis.url, **s3.settings()}
        stack = cleanup.enter_context(Stack(folder, env=env, **SETTINGS, **urls))
        stack.s3, stack.postgres, stack.redis = s3, postgres, redis
        yield stack


def report(storm, calm, findings):
    print(
        f"\n{len(storm.accepted)} uploads accepted; the calm run made {calm.chunks.total()} chunks"
        f" and {calm.pictures.total()} pictures"
    )
    print(f"{storm.dealt.total()} faults, each dealt while a worker was running a stage")
    for kind, count in storm.dealt.most_common():
        print(f"{count:6} {kind}")
    print(f"{storm.dead_letters.total()} dead letters (those of worker_died were then replayed)")
    for cause, count in storm.dead_letters.most_common():
        print(f"{count:6} {cause}")
    print("Verdict")
    for title, problems in findings.items():
        print(f"{len(problems):6} {title}")
        for problem in problems[:EXAMPLES]:
            print(f"         {problem}")


def log(line):
    print(f"{time.monotonic() - STARTED:6.1f} s  {line}", flush=True)


if __name__ == "__main__":
    main()
