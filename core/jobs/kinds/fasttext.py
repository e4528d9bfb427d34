"""The `fasttext` job."""

from pathlib import Path
from typing import Annotated, Any

from ...errors import FullboreError
from ..options import option
from ..training import TrainingJob, switch


class FastTextJob(TrainingJob, frozen=True, kw_only=True, tag="fasttext"):
    """Train gensim's FastText: vectors for words and their character n-grams."""

    title = "FastText"

    sg: Annotated[
        int,
        switch(
            "1 is skip-gram, and 0 is CBOW.",
            label="Mode",
            is_mode=True,
            words={"0": "CBOW", "1": "Skip-gram"},
        ),
    ] = 0
    min_n: Annotated[
        int, option("Characters in the shortest n-gram.", at_least=1, at_most=1000, label="Shortest n-gram")
    ] = 3
    max_n: Annotated[
        int,
        option(
            "Characters in the longest n-gram; 0 trains none.",
            at_least=0,
            at_most=1000,
            label="Longest n-gram",
        ),
    ] = 6
    bucket: Annotated[
        int, option("Vectors that the n-grams share.", at_least=0, at_most=2**32 - 1, label="N-gram buckets")
    ] = 2_000_000
    word_ngrams: Annotated[
        int, option("gensim supports only 1.", at_least=1, at_most=1, label="Word n-grams")
    ] = 1

    def check(self) -> None:
        from ...training.sizing import check_fits
        from ...vectors.gensim_saving import check_gensim_name

        if 0 < self.max_n < self.min_n:
            raise FullboreError(
                f"max_n must be at least min_n ({self.min_n}), or 0 to train no n-grams.", field="max_n"
            )
        if self.max_n:
            check_fits(vector_size=self.vector_size, output_width=0, words=0, buckets=self.bucket)
        if self.output is not None:
            check_gensim_name(Path(self.output))
        super().check()

    def new_model(self, parameters: dict[str, Any]) -> Any:
        from gensim.models import FastText

        return FastText(**parameters)

    def save(self, model: Any, path: Path) -> None:
        from ...vectors.gensim_saving import save_for_gensim

        save_for_gensim(model, path)
