import duckdb

words = "read_csv('words.txt', header=false, columns={'word': 'text'}, buffer_size=2000000)"
for digest in ("md5", "sha256"):
    print(duckdb.sql(f"select {digest}(word)[:1], count(distinct word) from {words} group by 1 order by 1"))
