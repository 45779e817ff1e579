"""Rules, and incremental runs against PostgreSQL."""

import pyarrow as pa

import outlier_core
from outlier_core.io.databases import writable_at
from outlier_core.io.databases.writable import TableName
from tests.servers import postgres_server

from . import data
from .commands import workspace
from .measure import best_time, peer_time

A_DAY, ROWS = 50_000, 5_000_000


def ten_rules():
    frame = data.orders(ROWS // A_DAY, A_DAY)
    with workspace() as (folder, run):
        (folder / "products.csv").write_text("\n".join(["id", *map(str, range(1000))]))
        rules = [
            {"unique": ["id"]},
            {"unique": ["ordered_at", "product_id"]},
            {
                "column": "product_id",
                "in": {"source": str(folder / "products.csv"), "column": "id"},
            },
            {"expect": "country IN ('France', 'Germany', 'Spain')"},
            {"column": "country", "filled": 1},
            {"expect": "quantity > 0"},
            {"expect": "price BETWEEN 0 AND 1000"},
            {"expect": "abs(total - quantity * price) < 0.01", "on_fail": "warn"},
            {"expect": "shipped_at >= ordered_at"},
            {"expect": "total >= price"},
        ]
        ours = best_time(lambda: outlier_core.detect(frame, detectors=[], rules=rules).is_outlier)
        for peer in ("pandera", "pointblank"):
            theirs = peer_time(peer, ROWS)
            yield (
                f"ten rules on 5M rows, and {peer}",
                f"{ours:.2f} s; {theirs:.2f} s; {theirs / ours:.1f}× faster",
            )
        frame.to_parquet(folder / "orders.parquet", index=False)
        keys = {"source": "orders.parquet", "time": "ordered_at", "detectors": []}
        bare, ruled = run({"bare": keys}), run({"ruled": keys | {"rules": rules}})
        yield "what they add to a run", f"{ruled.seconds - bare.seconds:.2f} s"


def one_new_day():
    with postgres_server() as url, workspace() as (_, run):
        database = writable_at(url)
        for days in (20, 200):
            table, clean = TableName(None, f"orders_{days}"), f"clean_{days}"

            def load(frame, is_first=False, table=table):
                cells = pa.Table.from_pandas(frame, preserve_index=False)
                with database.connect(write=True) as connection, database.transaction(connection):
                    if is_first:
                        database.create(connection, table, cells.schema)
                        database.run(connection, f"CREATE INDEX ON {table.name} (ordered_at)")
                    for batch in cells.to_batches(A_DAY):
                        database.insert(connection, table, batch)
                    database.run(connection, f"ANALYZE {table.name}")

            load(data.orders(days, A_DAY), is_first=True)
            dataset = {
                "source": {"database": url, "query": f"SELECT * FROM {table.name}"},
                "destination": {"database": url, "table": clean},
                "time": "ordered_at",
                "key": "id",
                "check_last": "1D",
                "incremental": True,
            }
            full, nights = run({clean: dataset}, tries=1), []
            for day in range(days, days + 3):
                load(data.orders(1, A_DAY, day))
                nights.append(run({clean: dataset}, tries=1))
            share = min(nights).seconds / full.seconds
            yield (
                f"a new day after {days * A_DAY:,} rows",
                f"{min(nights)}; {share:.0%} of a full run's {full}",
            )
