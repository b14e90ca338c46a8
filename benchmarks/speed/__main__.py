"""Times Eagle-RAG and then stock LlamaIndex on each folder, and prints the ratios."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles

from benchmarks.installation import installation
from benchmarks.speed import ingesting, searching

HERE = Path(__file__).parent
SIZES = (10_000, 100_000)


def compare(folder, options, *, in_depth):
    print(f"\n{folder}")
    with installation(cluster=options.cluster) as stack:
        ingest = ingesting.whole_folder(stack, folder, weigh=in_depth)
        questions = searching.questions_for(folder, stack)
        search = median(searching.one_by_one(stack, questions))
        rate = searching.rate_with_many_clients(stack, questions)
        model = stack.database.value("SELECT text_model FROM knowledge_base LIMIT 1")
        show("Ingest", f"{ingest.success:.1f} s; with figures {ingest.with_figures:.1f} s")
        show("Findable by keyword", f"{ingest.by_keyword:.1f} s")
        show("Median search", ms(search))
        show(f"{searching.CLIENTS} clients", f"{rate:.1f} searches a second")
        if in_depth:
            look_deeper(stack, folder, questions, idle_search=search, ingest=ingest)
    if options.peer:
        peer = run_peer(options, folder=str(folder), questions=questions, model=model)
        theirs, serial_rate = median(peer["searches"]), len(questions) / sum(peer["searches"])
        show("Peer", f"ingest {peer['ingest']:.1f} s; median search {ms(theirs)}")
        show("Ingest, against the peer", f"{peer['ingest'] / ingest.success:.2f}x")
        show("Keywords, against its ingest", f"{peer['ingest'] / ingest.by_keyword:.1f}x")
        show("Search, against the peer", f"{theirs / search:.2f}x")
        show("Rate, against its serial rate", f"{rate / serial_rate:.2f}x")


def look_deeper(stack, folder, questions, *, idle_search, ingest):
    show("Peak memory", f"{ingest.peak_bytes / 1e9:.2f} GB")
    bare = float(run_inside(stack, "bare_model"))
    show("The model alone", f"{bare:.1f} s, so the pipeline reaches {bare / ingest.success:.0%}")
    show("One small file", f"{median(ingesting.small_files(stack)):.2f} s")
    largest = max(folder.iterdir(), key=lambda path: path.stat().st_size)
    show("The largest file alone", f"{ingesting.busy_share_for_one_file(stack, largest):.0%} busy")
    slow = quantiles(ingesting.searches_during_ingest(stack, folder, questions), n=20)[-1]
    show("Search during ingest, p95", f"{ms(slow)}, {slow / idle_search:.1f}x the idle median")
    medians = []
    for size in SIZES:
        run_inside(stack, "growth", str(size))
        medians.append(median(searching.one_by_one(stack, questions)))
        show(f"Search of {size:,} chunks", f"{ms(medians[-1])}, {medians[-1] / medians[0]:.2f}x")


def run_inside(stack, module, *arguments):
    command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
    return subprocess.check_output(command, env=stack.env, text=True)


def run_peer(options, **task):
    task |= {"top_k": searching.TOP_K, "dtype": options.peer_dtype}
    command = [options.peer, "-P", HERE / "peer.py"]
    output = subprocess.check_output(command, input=json.dumps(task), text=True)
    return json.loads(output.splitlines()[-1])


def show(label, value):
    print(f"  {label:32}{value}", flush=True)


def ms(seconds):
    return f"{seconds * 1000:.1f} ms"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--peer", metavar="PYTHON", help="of an environment with the peer's needs")
    parser.add_argument(
        "--peer-dtype", default="auto", help="float32 spares it an emulated bf16 (default: auto)"
    )
    parser.add_argument("--cluster", action="store_true", help="on PostgreSQL and Redis")
    parser.add_argument("--quick", action="store_true", help="skip the first folder's other tests")
    arguments = parser.parse_args()
    for number, each in enumerate(arguments.folders):
        compare(each, arguments, in_depth=number == 0 and not arguments.quick)
