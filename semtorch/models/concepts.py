"""The settings of `model=concepts`. It gives a base of concepts and no periods, so `run/concepts.py` runs it."""

from dataclasses import dataclass

from semtorch import own_files
from semtorch.models.interface import Model
from semtorch.settings import check_choice, check_range


@dataclass
class Concepts(Model):
    name: str = "concepts"
    thesaurus: str | None = None  # None downloads Roget's
    base: str | None = None  # a saved base that the definitions are added to
    links: bool = True  # read the dictionary's stated relations
    antonymy: bool = True  # pass negations through AntiR
    epochs: int | None = None  # the most rounds; None stops when the vectors are stable

    reads_texts = False
    files = own_files.BASE_FILES

    def check(self) -> None:
        check_choice("model.links", self.links, (True, False))
        check_choice("model.antonymy", self.antonymy, (True, False))
        if self.epochs is not None:
            check_range("model.epochs", self.epochs, 1)
