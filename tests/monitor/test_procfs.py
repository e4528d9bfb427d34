"""What the kernel would write for any process is read back."""

from hypothesis import given
from hypothesis import strategies as st

from fullbore.core.monitor import procfs

COUNTS = st.integers(0, 2**64 - 1)


@given(
    st.lists(st.sampled_from([b")", b"(", b" ", b"\n", b"R", b"7", b"\xff"])), st.lists(COUNTS, min_size=49)
)
def test_stat_is_read_whatever_the_name_holds(name, counts):
    field = dict(enumerate(counts, 4))  # numbered as in proc(5)
    text = b"12 (%s) S %s\n" % (b"".join(name), b" ".join(b"%d" % count for count in counts))
    assert procfs.parse_stat(text) == procfs.Stat(
        state="S",
        parent=field[4],
        own_ticks=field[14] + field[15],
        reaped_ticks=field[16] + field[17],
        major_faults=field[12] + field[13],
        start_ticks=field[22],
        virtual_bytes=field[23],
        core=field[39],
        name=b"".join(name).decode(errors="replace"),
        minor_faults=field[10],
    )
    assert procfs.is_ending(text) == bool(field[9] & 4)


def test_a_process_that_is_gone_counts_as_ending():
    assert procfs.is_ending(b"")


@given(
    st.dictionaries(st.sampled_from([b"Pss", b"Pss_Anon", b"Rss", b"SwapPss"]), COUNTS), st.integers(1, 12)
)
def test_a_table_is_read_in_bytes_below_its_title(sizes, padding):
    title = b"5600-7ffd ---p 00000000 00:00 0    [rollup]\n"
    rows = b"".join(b"%s:%s%d kB\n" % (name, b" " * padding, size) for name, size in sizes.items())
    assert procfs.parse_table(title + rows) == {name: 1024 * size for name, size in sizes.items()}
