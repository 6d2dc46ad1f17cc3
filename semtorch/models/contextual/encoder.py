"""A Hugging Face encoder that turns a marked stretch of text into a vector."""

import hashlib
import json
import logging
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.files import read_array, write_array

log = logging.getLogger(__name__)

ENGLISH_ENCODER = "FacebookAI/roberta-base"
OTHER_ENCODER = "FacebookAI/xlm-roberta-base"
_BEST_LAYERS = {ENGLISH_ENCODER: 6, OTHER_ENCODER: 10, "google-bert/bert-base-uncased": 5}
_ENGLISH_WORDS = {"the", "of", "and"}
_ENGLISH_SHARE = 0.04
_MARKS = "<t> </t>"  # XL-LEXEME's
_UNUSED_WEIGHTS = re.compile(r"(^|\.)(pooler|decoder|mask_emb)(\.|$)")
_TRIAL_TEXTS = ("a word", "a few more words than that, 1 2 3")
_MOST_TOKENS = 512
_BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}
_SECONDS_BETWEEN_LINES = 30


class _LayerReached(Exception):
    pass


def encoder_for(corpus: Corpus) -> str:
    totals = corpus.counts.sum(axis=0)
    english = sum(total for word, total in zip(corpus.words, totals, strict=True) if word in _ENGLISH_WORDS)
    return ENGLISH_ENCODER if english > _ENGLISH_SHARE * totals.sum() else OTHER_ENCODER


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _check_whole(name: str, missing_weights: Iterable[str], tokenizer: Any) -> None:
    """transformers fills in what a folder lacks, with random weights or an empty vocabulary."""
    if missing := sorted(key for key in missing_weights if not _UNUSED_WEIGHTS.search(key)):
        raise SemtorchError(
            f"The encoder {name} lacks {len(missing):,} of its weights, such as {missing[0]}, which would be random. "
            "Download or save it again, or choose another model.encoder."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise SemtorchError(f"The encoder {name} has no vocabulary. Save its tokenizer in the same folder.")


class Encoder:
    """The mean of the target's subwords at one layer; or, with marks around the target, of the whole text."""

    def __init__(
        self, name: str, compute: Compute, layer: int | None = None, marks: str | None = None, last_layer: bool = False
    ) -> None:
        try:
            import transformers
        except ImportError:
            raise SemtorchError(
                'Transformer encoders need an extra. In the checkout: pip install ".[contextual]"'
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = compute.device
        source = str(Path(name).expanduser()) if name.startswith("~") else name
        half = torch.bfloat16 if self.device.type == "cuda" and torch.cuda.is_bf16_supported(False) else torch.float16
        dtype = half if self.device.type == "cuda" else torch.float32
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            model, loading = transformers.AutoModel.from_pretrained(
                source, dtype=dtype, trust_remote_code=False, output_loading_info=True
            )
        except Exception as error:  # a missing file, a missing library, weights of the wrong size, ...
            raise SemtorchError(
                f"The encoder {name} cannot be loaded ({_first_line(error)}). "
                "Give the name of a Hugging Face encoder, or a folder that holds one."
            ) from None
        _check_whole(name, loading["missing_keys"], self.tokenizer)
        self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(self.device).eval()
        wants_marks = set(_MARKS.split()) <= self.tokenizer.get_added_vocab().keys() or "xl-lexeme" in name.lower()
        if marks is None:
            marks = _MARKS if wants_marks else ""
        self.marks = marks.split()
        depth = model.config.num_hidden_layers
        usual = depth if self.marks or last_layer else _BEST_LAYERS.get(name, max(1, round(depth * 2 / 3)))
        self.layer = usual if layer is None else layer
        if self.layer > depth:
            raise SemtorchError(f"model.layer={self.layer} is past the end of {name}. Choose 0 to {depth}.")
        positions = getattr(model.config, "max_position_embeddings", 0) - 2  # RoBERTa reserves two; XLNet has no limit
        self.most_tokens = min(
            limit for limit in (self.tokenizer.model_max_length, positions, _MOST_TOKENS) if limit > 0
        )
        self._try_out(name, depth)

        # A name can come to mean other weights, so the cache goes by them. A pooler is unused, and often random.
        used = [part for name, part in self.model.named_parameters() if "pooler" not in name]
        weights = [float(part.detach().flatten()[::97].double().sum()) for part in used]
        self.identity = [name, self.layer, self.marks, str(dtype), [f"{total:.5g}" for total in weights]]

    def _try_out(self, name: str, depth: int) -> None:
        """Refuse a model that cannot encode a text. Then skip the later layers, if that changes nothing."""
        layers = [m for m in self.model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth]
        try:
            trial = [self._pieces(text, 0, len(text)) for text in _TRIAL_TEXTS]
            whole = self._embed_batch(trial)
        except Exception as error:
            raise SemtorchError(
                f"The encoder {name} cannot encode a text ({_first_line(error)}). Choose another model.encoder."
            ) from None
        if layers and self.layer < depth:
            hook = layers[0][self.layer].register_forward_pre_hook(self._stop, with_kwargs=True)
            with suppress(RuntimeError, KeyError):  # XLNet's layers take the batch as their second dimension
                if torch.allclose(self._embed_batch(trial), whole, atol=1e-3, rtol=1e-2):
                    return
            hook.remove()

    @staticmethod
    def _stop(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        raise _LayerReached(args[0] if args else kwargs["hidden_states"])

    def embed_cached(self, uses: pd.DataFrame, cache: Path) -> np.ndarray:
        """Vectors (uses, dim), one file a word, so that a stopped run or a longer word list repeats no work."""
        files = {}
        missing = []
        for rows in uses.groupby("word").indices.values():
            key = json.dumps([self.identity, uses.iloc[rows][["text", "start", "end"]].to_numpy().tolist()])
            path = cache / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
            files[path] = rows
            missing += [path] if not path.exists() else []
        started = time.perf_counter()
        shown = -np.inf
        done = 0
        total = sum(len(files[path]) for path in missing)
        for path in missing:
            write_array(path, self.embed(uses.iloc[files[path]]))
            done = done + len(files[path])
            now = time.perf_counter()
            if now - shown > _SECONDS_BETWEEN_LINES and done < total:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                log.info("Embedded %s of %s uses; about %s left.", f"{done:,}", f"{total:,}", left)
                shown = now
        return np.concatenate([read_array(path) for path in files])[np.argsort(np.concatenate(list(files.values())))]

    def embed(self, uses: pd.DataFrame) -> np.ndarray:
        pieces = [self._pieces(*use) for use in zip(uses["text"], uses["start"], uses["end"], strict=True)]
        order = np.argsort([-len(ids) for ids, _ in pieces], kind="stable")
        vectors = []
        start = 0
        while start < len(order):
            size = max(1, _BATCH_TOKENS[self.device.type] // len(pieces[order[start]][0]))
            vectors.append(self._embed_batch([pieces[index] for index in order[start : start + size]]))
            start += size
        return torch.cat(vectors).cpu().numpy()[np.argsort(order)]

    def _pieces(self, text: str, start: int, end: int) -> tuple[Tensor, Tensor]:
        """Token ids, and which of them to average. A long text loses its ends, never its target."""
        if self.marks:
            marked = f"{self.marks[0]} {text[start:end]} {self.marks[1]}"
            text = text[:start] + marked + text[end:]
            end = start + len(marked)
        has_offsets = getattr(self.tokenizer, "is_fast", False)
        encoded = self.tokenizer(text, return_offsets_mapping=has_offsets, return_special_tokens_mask=True)
        ids = torch.tensor(encoded["input_ids"])
        special = torch.tensor(encoded["special_tokens_mask"]).bool()
        if has_offsets:
            offsets = torch.tensor(encoded["offset_mapping"]).view(-1, 2)
            target = (offsets[:, 0] < end) & (offsets[:, 1] > start) & ~special
        else:  # count the pieces before the target and after it
            before, after = (len(self.tokenizer.tokenize(part)) for part in (text[:start].rstrip(), text[end:]))
            place = (~special).cumsum(0) - 1
            pieces = int((~special).sum())
            first = min(before, pieces - 1)
            target = (place >= first) & (place < max(pieces - after, first + 1)) & ~special
        if not target.any():
            raise SemtorchError(f"The encoder's tokenizer drops {text[start:end]!r}. Choose another model.encoder.")
        distance = (torch.arange(len(ids)) - target.nonzero().float().mean()).abs() * ~special
        kept = distance.argsort(stable=True)[: self.most_tokens].sort().values
        return ids[kept], (target | bool(self.marks))[kept]

    @torch.inference_mode()
    def _embed_batch(self, pieces: list[tuple[Tensor, Tensor]]) -> Tensor:
        def padded(rows: list[Tensor], fill: int) -> Tensor:
            return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=fill).to(self.device)

        ids = padded([ids for ids, _ in pieces], self.tokenizer.pad_token_id or 0)
        mask = padded([torch.ones_like(ids) for ids, _ in pieces], 0)
        pooled = padded([chosen for _, chosen in pieces], 0)
        try:
            hidden = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states[self.layer]
        except _LayerReached as reached:
            hidden = reached.args[0]
        hidden = hidden[:, : ids.shape[1]]  # Longformer pads to its window
        return (hidden.float() * pooled[:, :, None]).sum(1) / pooled.sum(1, keepdim=True)
