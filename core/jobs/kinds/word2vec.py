"""The `word2vec` job."""

from typing import Annotated, Any

from ..training import TrainingJob, switch


class Word2VecJob(TrainingJob, frozen=True, kw_only=True, tag="word2vec"):
    """Train gensim's Word2Vec: a vector for each word."""

    title = "Word2Vec"

    sg: Annotated[
        int,
        switch(
            "1 is skip-gram, and 0 is CBOW.",
            label="Mode",
            is_mode=True,
            words={"0": "CBOW", "1": "Skip-gram"},
        ),
    ] = 0
    compute_loss: Annotated[
        int, switch("1 makes gensim's engines report the loss. numba always does.", label="Report the loss")
    ] = 0

    def new_model(self, parameters: dict[str, Any]) -> Any:
        from gensim.models import Word2Vec

        return Word2Vec(**parameters)
