import os
import sys

# Read on import. Unflushed rows are gathered anew for each search, so they are kept few.
os.environ["MILVUS_LITE_MEMTABLE_MEMORY_LIMIT_BYTES"] = str(2 * 2**20)

from milvus_lite.adapter.grpc.server import run_server
from milvus_lite.engine import collection

from retrieval.milvus_lite.counting import count
from retrieval.milvus_lite.search import search

collection.execute_search_with_index = search
collection.Collection.num_entities = property(count)
# It has no authentication, and with more than one thread it loses acknowledged rows.
run_server(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]), max_workers=1)
