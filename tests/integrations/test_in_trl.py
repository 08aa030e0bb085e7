"""A step of training on a tiny random model. This shows plumbing, never learning."""

import json

import pytest

from gaugeblock.integrations.trl import Reward

trl = pytest.importorskip("trl")
import tokenizers  # noqa: E402
import transformers  # noqa: E402
from datasets import Dataset  # noqa: E402

WORDS = ["<end>", "where", "yes", "no", "maybe", "soon"]


def tiny():
    words = tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<end>")
    splitter = tokenizers.Tokenizer(words)
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter,
        eos_token="<end>",
        pad_token="<end>",
        chat_template="{% for m in messages %}{{ m.content }} {% endfor %}",
    )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(WORDS), num_hidden_layers=1, **sizes)
    transformers.set_seed(0)
    return transformers.LlamaForCausalLM(config), tokenizer


@pytest.mark.parametrize(
    "prompt", ["where", [{"role": "user", "content": "where"}]], ids=["plain", "chat"]
)
def test_grpo_trains_on_the_verdicts_and_leaves_out_the_rest(criterion, tmp_path, prompt):
    def judge(asked):
        assert "Asked <where> given <One.> wanting <soon> in <warm> said <" in asked
        verdict = "pass" if "said <yes" in asked else "abstain" if "said <no" in asked else "fail"
        return json.dumps({"reason": "", "verdict": verdict})

    reward, (model, tokenizer) = Reward(criterion("sourced"), model=judge), tiny()
    row = {"prompt": prompt, "context": "One.", "reference": "soon", "tone": "warm"}
    settings = trl.GRPOConfig(
        tmp_path,
        max_steps=1,
        num_generations=32,
        per_device_train_batch_size=32,
        max_completion_length=3,
        use_cpu=True,
        bf16=False,
        logging_steps=1,
        report_to="none",
        save_strategy="no",
    )
    trainer = trl.GRPOTrainer(
        model, reward, settings, Dataset.from_list([row]), processing_class=tokenizer
    )
    trainer.train()
    step = trainer.state.log_history[0]
    assert step[f"rewards/{reward.name}/unscored"] == reward.counts["abstain"] / 32 > 0
    passes = step[f"rewards/{reward.name}/mean"] * reward.counts["ok"]
    assert 0 < passes == pytest.approx(round(passes), abs=1e-4)
    assert step["reward"] == pytest.approx(step[f"rewards/{reward.name}/mean"])
    assert step["grad_norm"] > 0
