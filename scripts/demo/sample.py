"""Sample replies to the demo's tasks from local models, on one CPU thread."""

import argparse
import json
import re
import time
import tomllib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

TASKS = Path(__file__).with_name("tasks.toml")
SAMPLES = {"HuggingFaceTB/SmolLM2-1.7B-Instruct": 2, "HuggingFaceTB/SmolLM2-360M-Instruct": 3}
TEMPERATURE = 0.7
MAX_NEW_TOKENS = 130
TASKS_PER_BATCH = 22
OPENING = "```python\n"
# The code ends at the closing fence, or at the first top-level line after a function that
# defines nothing. What follows is usage and prose, which would cost most of the time.
END = re.compile(r"(.*?)```|(.*?^def .*?\n)(?!def|class|import|from)[^\s)]", re.DOTALL | re.M)


@dataclass
class Reply:
    """One reply being written. It has its own seed, so resuming does not change it."""

    task: str
    sample: int
    random: torch.Generator
    tokens: list[int] = field(default_factory=list)


class Int8Linear(torch.nn.Module):
    """A linear layer in int8, which is 2 to 6 times as fast as float32 on AVX2.

    A few huge activations would leave the others no precision, so they stay in float32.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.columns = linear.weight.detach().T.bfloat16().contiguous()
        linear.qconfig = torch.ao.quantization.per_channel_dynamic_qconfig
        self.int8 = torch.ao.nn.quantized.dynamic.Linear.from_float(linear)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, -2)
        huge = torch.nn.functional.normalize(rows).abs().amax(0).topk(64).indices
        rest = rows.index_fill(1, huge, 0)
        scale = rest.abs().amax(1, keepdim=True).clamp(1e-8)
        outputs = self.int8(rest / scale).mul_(scale)
        outputs.addmm_(rows[:, huge], self.columns[huge].float())
        return outputs.unflatten(0, inputs.shape[:-1])


class Sampler:
    """A decoding loop of its own, since `generate` keeps computing finished replies."""

    def __init__(self, name: str, seed: int) -> None:
        self.name, self.seed = name, seed
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        for parent in list(self.model.model.modules()):
            for key, child in parent.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(parent, key, Int8Linear(child))

    @torch.inference_mode()
    def sample(self, prompts: dict[str, str], count: int) -> Iterator[dict[str, object]]:
        """Yield `count` replies for each named prompt, as they finish."""
        chats = [self._chat(prompt) for prompt in prompts.values()]
        batch = self.tokenizer(chats, padding=True, return_tensors="pt")
        mask = batch.attention_mask
        step = self.model(**batch, position_ids=(mask.cumsum(1) - 1).clamp(0), logits_to_keep=1)
        cache = step.past_key_values

        # A prompt is read once, and its cache is copied for each of its replies.
        cache.batch_repeat_interleave(count)
        mask = mask.repeat_interleave(count, 0)
        logits = step.logits[:, -1].repeat_interleave(count, 0)
        replies = [self._start(task, n + 1) for task in prompts for n in range(count)]
        while True:
            running = []
            for row, reply in enumerate(replies):
                chances = (logits[row] / TEMPERATURE).softmax(0)
                reply.tokens.append(int(torch.multinomial(chances, 1, generator=reply.random)))
                if output := self._finished(reply):
                    yield {
                        "model": self.name,
                        "task": reply.task,
                        "sample": reply.sample,
                        "output": output,
                    }
                else:
                    running.append(row)
            if not running:
                return
            if len(running) < len(replies):
                cache.batch_select_indices(torch.tensor(running))
                mask, replies = mask[running], [replies[row] for row in running]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            logits = self.model(
                input_ids=torch.tensor([reply.tokens[-1:] for reply in replies]),
                attention_mask=mask,
                position_ids=mask.sum(1, keepdim=True) - 1,
                cache=cache,
            ).logits[:, -1]

    def _chat(self, prompt: str) -> str:
        turns = [{"role": "user", "content": prompt.strip()}]
        chat = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        return f"{chat}{OPENING}"

    def _start(self, task: str, sample: int) -> Reply:
        seed = zlib.crc32(f"{self.seed} {self.name} {task} {sample}".encode())
        return Reply(task, sample, torch.Generator().manual_seed(seed))

    def _finished(self, reply: Reply) -> str | None:
        """The whole reply, once it has ended. One that hits the cap has no closing fence."""
        text = self.tokenizer.decode(reply.tokens, skip_special_tokens=True)
        if end := END.match(text):
            return f"{OPENING}{(end[1] or end[2] or '').rstrip()}\n```"
        if reply.tokens[-1] == self.tokenizer.eos_token_id:
            return f"{OPENING}{text.rstrip()}\n```"
        return OPENING + text if len(reply.tokens) == MAX_NEW_TOKENS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="JSON Lines file to write, or to resume")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=int, help="sample only the first N tasks")
    args = parser.parse_args()
    torch.set_num_threads(1)

    tasks = tomllib.loads(TASKS.read_text("utf-8"))["task"][: args.limit]
    # Prompts of like length share a batch, so little of it is padding.
    tasks.sort(key=lambda task: len(task["prompt"]))
    args.samples.parent.mkdir(parents=True, exist_ok=True)
    args.samples.touch()
    saved = map(json.loads, args.samples.read_text("utf-8").splitlines())
    done = {(row["model"], row["task"]) for row in saved}

    for name, count in SAMPLES.items():
        todo = [task for task in tasks if (name, task["name"]) not in done]
        if not todo:
            continue
        sampler, started = Sampler(name, args.seed), time.monotonic()
        for first in range(0, len(todo), TASKS_PER_BATCH):
            prompts = {t["name"]: t["prompt"] for t in todo[first : first + TASKS_PER_BATCH]}
            # Written a batch at a time, so that an interrupted run leaves no task half done.
            lines = "".join(json.dumps(row) + "\n" for row in sampler.sample(prompts, count))
            with args.samples.open("a", encoding="utf-8") as file:
                file.write(lines)
            elapsed = time.monotonic() - started
            print(f"{name}: {first + len(prompts)}/{len(todo)} tasks, {elapsed:.0f} s", flush=True)


if __name__ == "__main__":
    main()
