"""The `doc2vec` job."""

from typing import Annotated, Any

from ...errors import FullboreError
from ...limits import check_integer
from ..options import option
from ..training import TrainingJob, switch


class Doc2VecJob(TrainingJob, frozen=True, kw_only=True, tag="doc2vec"):
    """Train gensim's Doc2Vec: a vector for each document, or for each tag."""

    title = "Doc2Vec"

    epochs: Annotated[int, option("Passes over the corpus.", main=True, at_least=1, at_most=10**9)] = 10
    tag_columns: Annotated[
        tuple[str, ...],
        option(
            "A column of the documents' tags. Repeatable.",
            main=True,
            flag="--tag-column",
            metavar="NAME",
            is_column=True,
            unset="row numbers",
        ),
    ] = ()
    dm: Annotated[
        int,
        switch(
            "1 is distributed memory (DM), and 0 is distributed bag of words (DBOW).",
            label="Mode",
            is_mode=True,
            words={"0": "DBOW", "1": "DM"},
        ),
    ] = 1
    dm_mean: Annotated[
        int | None,
        option(
            "DM's name for cbow_mean.",
            metavar="0|1",
            at_least=0,
            at_most=1,
            unset="cbow_mean",
            label="DM's context",
            words={"0": "Sum", "1": "Average"},
        ),
    ] = None
    dm_concat: Annotated[
        int,
        switch(
            "1 concatenates DM's context, which makes a much larger model.", label="Concatenate DM's context"
        ),
    ] = 0
    dm_tag_count: Annotated[
        int,
        option("Tags on each document, with dm_concat.", at_least=1, at_most=10**4, label="Tags a document"),
    ] = 1
    dbow_words: Annotated[
        int, switch("1 makes DBOW train word vectors as well.", label="DBOW trains words too")
    ] = 0

    def check(self) -> None:
        from ...training import settings, sizing

        if self.dm_mean == 1 and self.cbow_mean == 0:
            raise FullboreError("dm_mean and cbow_mean are one setting: give only one.", field="dm_mean")
        if self.engine == "corpus-file" and len(self.tag_columns) > 1:
            raise FullboreError(
                "The corpus-file engine takes one tag a document: use numba for several.", field="engine"
            )
        if not (self.dm or self.dbow_words) and (
            self.evaluate or self.similarity_files or self.analogy_files
        ):
            raise FullboreError(
                "The evaluation scores word vectors, which DBOW does not train: set dbow_words to 1.",
                field="dbow_words",
            )
        if self.dm and self.dm_concat:
            check_integer("window", self.window, at_least=0, at_most=settings.MAX_WORDS // 2)
            width = (self.dm_tag_count + 2 * self.window) * self.vector_size
            sizing.check_fits(vector_size=self.vector_size, output_width=width, words=1)
        super().check()

    def new_model(self, parameters: dict[str, Any]) -> Any:
        from gensim.models import Doc2Vec

        # gensim 4.4 takes dm_mean, and then overwrites it with cbow_mean.
        if self.dm_mean is not None:
            parameters["cbow_mean"] = self.dm_mean
        return Doc2Vec(**parameters)
