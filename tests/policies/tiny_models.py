"""LeRobot's pi0.5 and GR00T with a few random weights, in place of the pretrained downloads."""

from pathlib import Path

_QWEN_TOKENS = ["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
_CHAT_TEMPLATE = (
    "{% for part in messages[0].content %}{% if part.type == 'image' %}"
    "<|vision_start|><|image_pad|><|vision_end|>{% else %}{{ part.text }}{% endif %}{% endfor %}"
)


def _save_tokenizer(folder, special=()):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = ["pad", "unknown", *special]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "unknown"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(list(special))
    fast = PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="pad")
    fast.chat_template = _CHAT_TEMPLATE
    fast.save_pretrained(folder)
    return vocabulary


def pi05(folder: Path, monkeypatch):
    """Saves a base checkpoint for another robot. Returns the settings that start from it."""
    from lerobot.configs import FeatureType, PolicyFeature
    from lerobot.policies import make_pre_post_processors
    from lerobot.policies.pi05 import modeling_pi05 as modeling

    width = 16
    gemma = modeling.GemmaConfig(
        width, depth=1, mlp_dim=16, num_heads=8, num_kv_heads=1, head_dim=4
    )
    monkeypatch.setattr(modeling, "get_gemma_config", lambda variant: gemma)
    paligemma = modeling.PaliGemmaForConditionalGenerationWithPiGemma

    def small(config):
        sizes = {"hidden_size": width, "intermediate_size": width, "projection_dim": width}
        config.vision_config.update(sizes | {"num_hidden_layers": 1, "num_attention_heads": 2})
        return paligemma(config=config)

    monkeypatch.setattr(modeling, "PaliGemmaForConditionalGenerationWithPiGemma", small)
    _save_tokenizer(folder / "tokenizer")
    config = modeling.PI05Config(
        input_features={
            "observation.images.base": PolicyFeature(FeatureType.VISUAL, (3, 224, 224))
        },
        output_features={},
        text_tokenizer_name=str(folder / "tokenizer"),
        device="cpu",
    )
    for part in (modeling.PI05Policy(config), *make_pre_post_processors(config)):
        part.save_pretrained(folder / "base")
    return {"policy.pretrained_path": str(folder / "base"), "policy.dtype": "float32"}


def groot(folder: Path, monkeypatch):
    """Saves a base model and its backbone. Returns the settings that start from them."""
    from lerobot.policies.groot import groot_n1_7, processor_groot
    from transformers import Qwen2VLImageProcessor, Qwen3VLConfig, Qwen3VLVideoProcessor

    backbone = folder / "backbone"
    tokens = _save_tokenizer(backbone, _QWEN_TOKENS)
    Qwen2VLImageProcessor(patch_size=16).save_pretrained(backbone)
    Qwen3VLVideoProcessor().save_pretrained(backbone)
    width = 16
    sizes = {"hidden_size": width, "intermediate_size": width}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8}
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
    text = {"vocab_size": len(tokens), "num_hidden_layers": 1, "rope_parameters": rope}
    vision = {"depth": 1, "num_heads": 2, "out_hidden_size": width, "deepstack_visual_indexes": []}
    Qwen3VLConfig(
        text_config=sizes | heads | text,
        vision_config=sizes | vision,
        image_token_id=tokens["<|image_pad|>"],
        video_token_id=tokens["<|video_pad|>"],
        vision_start_token_id=tokens["<|vision_start|>"],
        vision_end_token_id=tokens["<|vision_end|>"],
    ).save_pretrained(backbone)
    monkeypatch.setattr(processor_groot, "GROOT_N1_7_BACKBONE_MODEL", str(backbone))

    config = groot_n1_7.GR00TN17Config(
        model_name=str(backbone),
        select_layer=1,
        backbone_embedding_dim=width,
        hidden_size=width,
        input_embedding_dim=width,
    )
    attention = {"num_layers": 2, "num_attention_heads": 2, "attention_head_dim": width // 2}
    config.diffusion_model_cfg |= attention | {"output_dim": width}
    config.vl_self_attention_cfg |= attention
    groot_n1_7.GR00TN17(config, load_backbone_weights=False).save_pretrained(folder / "base")
    return {"policy.base_model_path": str(folder / "base")}
