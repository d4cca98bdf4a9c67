"""English on every subject: GPT-2 goes on from the first words of gathered passages. None of it is kept or shipped."""

import random
from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from heedful.fitting.states import device
from heedful.text.boundaries import sentence_spans
from training.risk.distil.passages import WINDOW, Passage

WRITER = "openai-community/gpt2"
_BATCH, _NEW_TOKENS = 2000, 40


def continued(gathered: Sequence[Passage], count: int) -> Iterator[Passage]:
    tokenizer = AutoTokenizer.from_pretrained(WRITER)
    writer = AutoModelForCausalLM.from_pretrained(WRITER, dtype=torch.bfloat16).to(device())
    training = [passage for passage in gathered if not passage.validation]
    shuffler, stop = random.Random(0), tokenizer.eos_token_id
    torch.manual_seed(0)
    for done in range(0, count, _BATCH):
        size, length = min(_BATCH, count - done), shuffler.randint(2, 9)
        openings = shuffler.choices(training, [1 if passage.level is None else 8 for passage in training], k=3 * size)
        cased = [f" {passage.text.capitalize()}".replace(" i ", " I ").replace(" i'", " I'") for passage in openings]
        prompts = [[stop, *ids[:length]] for ids in tokenizer(cased).input_ids if len(ids) >= length][:size]
        ids = torch.tensor(prompts, device=device())
        written = writer.generate(
            ids, attention_mask=torch.ones_like(ids), do_sample=True, max_new_tokens=_NEW_TOKENS, pad_token_id=stop
        )
        for text in tokenizer.batch_decode(written.tolist(), skip_special_tokens=True):
            text = " ".join(text.lower().split())
            sentences = [text[start:end].strip() for start, end in sentence_spans(text)]
            whole = (sentences[:-1] or sentences)[: shuffler.randint(1, WINDOW)]
            if whole and all(whole):
                yield Passage(tuple(whole), "continued")
