"""Predicting each word of a piece from its inputs, and learning from the error: gensim's every mode."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import steps
from .codegen import FLOAT, Array, Record, Variable, as_long_as, count, maximum, minimum, when, where
from .fetching import (
    enter_window,
    fetch,
    fetch_ahead,
    input_at,
    leave_window,
    look_up_rows,
    merge_copies,
    row_at,
    source,
)
from .sampling import draw_negatives
from .state import CONCATENATED, MEAN, MERGE_LEVELS, MERGE_TICK, SCORE_LANES, SEPARATE, TILE, padded
from .steps import Input


class Tile(NamedTuple):
    rows: list[Array]
    signs: Any
    cutoff: Any


def train_piece(w: Record, first_alpha: Any, last_alpha: Any) -> None:
    """Train the words that `select` listed."""
    v, first, last = w.variant, w.first, w.last
    look_up_rows(w)
    fall = (first_alpha - last_alpha) / maximum(last - first, 1).to(FLOAT)
    entered, gone = Variable(0), Variable(0)
    for centre in count(first, last):
        fetch_ahead(w, centre)
        if v.has_ngrams:
            for index in _up_to(gone, centre - w.net.window):
                leave_window(w, index)
            for index in _up_to(entered, minimum(w.count, centre + w.net.window + 1)):
                enter_window(w, index)
        _predict(w, centre, first_alpha - fall * (centre - first).to(FLOAT))
        if not v.is_frozen:
            _merge_when_due(w)
    for index in _up_to(gone, entered) if v.has_ngrams else ():
        leave_window(w, index)


def _up_to(cursor: Variable, stop: Any) -> Iterator[Any]:
    for _ in as_long_as(lambda: cursor < stop):
        yield cursor.get()
        cursor.set(cursor + 1)


def _merge_when_due(w: Record) -> None:
    w.trained = trained = w.trained + 1
    with when(trained % MERGE_TICK == 0, likely=False):
        level = Variable(0)
        for _ in as_long_as(lambda: (trained // MERGE_TICK >> level & 1 == 0) & (level < MERGE_LEVELS - 1)):
            level.set(level + 1)
        merge_copies(w, level.get())


def _predict(w: Record, centre: Any, alpha: Any) -> None:
    v = w.variant
    if v.has_tree:
        _list_path(w, centre)
    if v.mode == CONCATENATED:
        _predict_from_joined(w, centre, alpha)
    elif v.mode != SEPARATE:
        _predict_from_sum(w, centre, alpha)
    else:
        if v.has_words:
            _predict_from_each_word(w, centre, alpha)
        # As in gensim, the tags follow the words, one by one and each with negatives of its own. Tags that
        # shared a step would all be moved by the same errors, and be told apart less well.
        for tag in _tags(w, centre):
            _predict_from(w, tag.row, centre, alpha, tag)


def _predict_from_each_word(w: Record, centre: Any, alpha: Any) -> None:
    """Train the words of a window, each by itself, with the same outputs.

    Each step fetches one coming negative as it goes, since asking for them all at once would stall the core.
    """
    v, left, words = w.variant, w.lefts[centre], _window_size(w, centre)
    first_coming, stop_coming = _list_negatives(w, centre)
    fetched = Variable(first_coming)

    def coming() -> Array | None:
        number = minimum(fetched.get(), stop_coming - 1)
        fetched.set(fetched + 1)
        return _negative(w, number) if v.negative else None

    def word(number: Any) -> Input:
        return source(w, left + number + (left + number >= centre))

    for first in count(0, words, v.group):
        stop = minimum(first + v.group, words)
        for tile in _tiles(w):
            for numbers in _in_twos(first, stop):
                errors = [w.errors.at((number - first) * SCORE_LANES) for number in numbers]
                _score(w, [word(number).row for number in numbers], tile, alpha, errors, coming())
            for numbers in _in_twos(first, stop):
                errors = [w.errors.at((number - first) * SCORE_LANES) for number in numbers]
                inputs = [word(number) for number in numbers]
                rows = [row for row, _ in inputs]
                steps.learn(rows, tile.rows, errors, inputs, w.outputs_shape, coming=coming())
    _fetch_negatives(w, fetched.get(), stop_coming)


def _in_twos(first: Any, stop: Any) -> Iterator[list[Any]]:
    for number in count(first, stop - 1, 2):
        yield [number, number + 1]
    with when((stop - first) & 1 == 1):
        yield [stop - 1]


def _predict_from_sum(w: Record, centre: Any, alpha: Any) -> None:
    v = w.variant

    def inputs() -> Iterator[Input]:
        yield from _tags(w, centre)
        if v.has_words:
            for index in count(w.lefts[centre], w.rights[centre] - 1):
                yield source(w, index + (index >= centre))

    rows = Variable(_window_size(w, centre) if v.has_words else 0)
    if v.has_ngrams:
        before = w.members_before
        rows.set(before[w.rights[centre]] - before[w.lefts[centre]] - (before[centre + 1] - before[centre]))
    for _ in _tags(w, centre):
        rows += 1
    with when(rows > 0, likely=True):
        # As in gensim, it is either the sum or the error that is divided among the rows.
        each = 1.0 / rows.to(FLOAT)
        steps.add_up(w.hidden, inputs, each if v.mode == MEAN else 1.0, w.inputs_shape)
        _predict_from(w, w.hidden, centre, alpha)
        learners = functools.partial(_tags, w, centre) if v.is_frozen else inputs
        steps.spread(w.change, learners, 1.0 if v.mode == MEAN else each, w.inputs_shape)


def _predict_from_joined(w: Record, centre: Any, alpha: Any) -> None:
    """The tags and the whole window lie side by side, with the null word beyond the document's ends."""
    v, net = w.variant, w.net

    def inputs(with_words: bool) -> Iterator[tuple[Any, Input]]:
        column = Variable(0)
        for tag in _tags(w, centre):
            yield column, tag
            column += v.size
        for number in count(centre - net.window, centre + net.window) if with_words else ():
            index, null = number + (number >= centre), input_at(w, net.words, net.null_place)
            is_inside = (index >= w.lefts[centre]) & (index < w.rights[centre])
            word = source(w, where(is_inside, index, centre))
            yield column, Input(*(where(is_inside, *either) for either in zip(word, null, strict=True)))
            column += v.size

    for column, (row, _) in inputs(v.has_words):
        steps.copy(w.hidden.at(column), row, w.inputs_shape)
    _predict_from(w, w.hidden, centre, alpha)
    for column, learner in inputs(v.has_words and not v.is_frozen):
        steps.spread(w.change.at(column), functools.partial(iter, [learner]), 1.0, w.inputs_shape)


def _predict_from(w: Record, row: Array, centre: Any, alpha: Any, learner: Input | None = None) -> None:
    """Train the outputs on one row. The row's own step goes to `learner`, or else is left in `w.change`."""
    v = w.variant
    shape = w.inputs_shape if v.is_frozen else w.outputs_shape  # a joined row starts with its tag
    replaces = learner is None and not v.has_tree and v.noise_width == TILE
    if learner is None and not replaces:
        steps.clear(w.change, shape)
    _fetch_negatives(w, *_list_negatives(w, centre))
    for tile in _tiles(w):
        _score(w, [row], tile, alpha, [w.errors])
        learners = [learner or Input(w.change)]
        steps.learn([row], tile.rows, [w.errors], learners, shape, is_frozen=v.is_frozen, replaces=replaces)


def _score(
    w: Record, rows: list[Array], tile: Tile, alpha: Any, errors: list[Array], coming: Array | None = None
) -> None:
    loss = None if w.variant.is_frozen else w.loss
    for scores, own in zip(steps.scores(rows, tile.rows, w.outputs_shape, coming), errors, strict=True):
        bent = scores * w.variant.score_scale + w.variant.score_shift
        own[steps.SCORES] = steps.errors(bent, tile.signs, alpha, tile.cutoff, loss)


def _tags(w: Record, centre: Any) -> Iterator[Input]:
    v, text = w.variant, w.text
    if v.is_frozen:
        yield Input(w.work.inferred.at(w.documents[centre] * v.size))
    elif v.has_tags:
        for tag in count(text.tag_offsets[w.documents[centre]], text.tag_offsets[w.documents[centre] + 1]):
            yield input_at(w, w.net.tags, text.tag_rows[tag])


def _window_size(w: Record, centre: Any) -> Any:
    return w.rights[centre] - w.lefts[centre] - 1


def _list_negatives(w: Record, centre: Any) -> tuple[Any, Any]:
    """Fill the first tiles with a word and its negatives. Returns the range of those to fetch next.

    Those that are not new were last used a lap ago, for another word, and so are still in the cache. A
    tag that met one again would learn its noise twice over, so a lap into a document they are all new.
    """
    v, newest, fetched = w.variant, w.next_negative, w.fetched
    if not v.negative:
        return fetched, fetched
    renewed, is_deep = v.renewed, None
    if v.has_tags and v.renewed < v.negative:
        w.depth = where(w.documents[centre] == w.document, w.depth + 1, 0)
        w.document, is_deep = w.documents[centre], w.depth >= v.lap
        renewed = where(is_deep, v.negative, v.renewed)
    w.fetched = stop = maximum(fetched, newest + (v.ahead + 1) * renewed)
    draw_negatives(w, stop)
    w.outputs[0] = target = w.targets[centre]
    for k in count(0, v.negative):
        offset = k % v.renewed - k // v.renewed * (v.lap * v.renewed)
        row = _negative(w, newest + (offset if is_deep is None else where(is_deep, k, offset)))
        w.outputs[1 + k], w.signs[1 + k] = row, where(row == target, 0.0, -1.0)
    w.next_negative = newest + renewed
    return fetched, stop


def _negative(w: Record, number: Any) -> Array:
    return w.negatives[number & w.variant.stream_size - 1]


def _fetch_negatives(w: Record, first: Any, stop: Any) -> None:
    for number in count(first, stop) if w.variant.negative else ():
        fetch(w, _negative(w, number), w.variant.output_size)


def _list_path(w: Record, centre: Any) -> None:
    v, net, word = w.variant, w.net, w.rows[centre]
    first, stop = net.path_offsets[word], net.path_offsets[word + 1]
    w.width = v.noise_width + (stop - first + TILE - 1) // TILE * TILE
    for start in count(first, stop, TILE):
        for k in range(TILE):
            is_node, node = start + k < stop, minimum(start + k, stop - 1)
            row, column = (
                row_at(net.nodes, net.path_places[node], v.output_size),
                v.noise_width + start - first + k,
            )
            w.outputs[column] = where(is_node, row, w.filling.at(k * padded(v.output_size)))
            w.signs[column] = where(is_node, net.path_signs[node], 0).to(FLOAT)


def _tiles(w: Record) -> Iterator[Tile]:
    v = w.variant
    for column in count(0, w.width if v.has_tree or v.noise_width > TILE else TILE, TILE):
        signs = w.signs.at(column)[steps.SCORES].lanes(
            [k if k < TILE else SCORE_LANES for k in range(SCORE_LANES)]
        )
        cutoff = v.noise_cutoff if v.negative else v.tree_cutoff
        if v.negative and v.has_tree:
            cutoff = where(column < v.noise_width, cutoff, v.tree_cutoff)
        yield Tile([w.outputs[column + k] for k in range(TILE)], signs, cutoff)
