import sqlite3
import tempfile
import time

with tempfile.TemporaryDirectory(dir=".") as folder:
    database = sqlite3.connect(f"{folder}/log.db")
    database.execute("create table log (at real)")
    end = time.monotonic() + 2.5
    while time.monotonic() < end:
        database.execute("insert into log values (?)", [time.time()])
        database.commit()
