"""Skip-gram for your own Lightning `Trainer`. docs/lightning.md has an example."""

from semtorch.models.skipgram.callbacks import WordPairs
from semtorch.models.skipgram.datamodule import CorpusDataModule
from semtorch.models.skipgram.module import SkipGramModule

__all__ = ["CorpusDataModule", "SkipGramModule", "WordPairs"]
