"""Where released modules and names are now. An old path still works, with a DeprecationWarning."""

import sys
import warnings
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

# A `module:name` goes before the entry of its module.
MOVES = {
    "calibrate.cache": "calibrate.data.cache",
    "calibrate.calibration": "calibrate.fitting.calibration",
    "calibrate.comparison": "calibrate.evaluation.comparison",
    "calibrate.cropping": "calibrate.data.cropping",
    "calibrate.data": "calibrate.data.examples",
    "calibrate.data:text_key": "telescope.text.sameness:text_key",
    "calibrate.evaluation.charts": "calibrate.reports.charts",
    "calibrate.evaluation.report": "calibrate.reports.report",
    "calibrate.evaluation.sheets": "calibrate.reports.sheets",
    "calibrate.labels": "calibrate.data.labels",
    "calibrate.output": "calibrate.commands.output",
    "calibrate.scores": "calibrate.data.scores",
    "calibrate.scoring": "calibrate.data.scoring",
    "calibrate.splitting": "calibrate.data.splitting",
    "calibrate.tables": "calibrate.reports.tables",
    "calibrate.training.head:fit_head": "calibrate.training.retired:fit_head",
    "calibrate.training.material": "calibrate.training.training_set",
    "calibrate.training.workshop": "calibrate.training.run",
    "calibrate.training.workshop:Workshop": "calibrate.training.run:TrainingRun",
    "calibrate.verdict_files": "calibrate.data.verdict_files",
    "consumer.assembly": "consumer.service.assembly",
    "consumer.broker_probe": "consumer.service.broker_probe",
    "consumer.client_errors": "consumer.kafka.client_errors",
    "consumer.client_options": "consumer.kafka.client_options",
    "consumer.commits": "consumer.kafka.commits",
    "consumer.dead_letter": "consumer.records.dead_letter",
    "consumer.delivery": "consumer.service.delivery",
    "consumer.endpoints": "consumer.observability.endpoints",
    "consumer.format_guard": "consumer.records.format_guard",
    "consumer.health": "consumer.observability.health",
    "consumer.intake": "consumer.service.intake",
    "consumer.logs": "consumer.observability.logs",
    "consumer.messages": "consumer.kafka.messages",
    "consumer.metrics": "consumer.observability.metrics",
    "consumer.pace": "consumer.records.pace",
    "consumer.polling": "consumer.kafka.polling",
    "consumer.process": "consumer.service.process",
    "consumer.publisher": "consumer.kafka.publisher",
    "consumer.records": "consumer.records.reader",
    "consumer.records:LoadScorer": "consumer.records.reader:LoadDetector",
    "consumer.records:Scorer": "consumer.records.reader:Detector",
    "consumer.scoring_thread": "consumer.service.scoring_thread",
    "consumer.scoring_thread:ScorerFailedError": (
        "consumer.service.scoring_thread:DetectorFailedError"
    ),
    "consumer.service": "consumer.service.loop",
    "consumer.topics": "consumer.kafka.topics",
    "consumer.window": "consumer.service.window",
    "telescope.allocator": "telescope.cli.allocator",
    "telescope.batch_trials": "telescope.cli.batch_trials",
    "telescope.batching": "telescope.scoring.batching",
    "telescope.batching:BatchLimits": "telescope.settings:BatchLimits",
    "telescope.binoculars": "telescope.scoring.binoculars",
    "telescope.cleaning": "telescope.text.cleaning",
    "telescope.combining": "telescope.scoring.stretches",
    "telescope.combining:cleared": "telescope.retired.head:cleared",
    "telescope.combining:scored": "telescope.retired.head:scored",
    "telescope.commands": "telescope.cli",
    "telescope.commands.bench": "telescope.cli.bench",
    "telescope.commands.fetch": "telescope.cli.fetch",
    "telescope.commands.file_options": "telescope.cli.file_options",
    "telescope.commands.options": "telescope.cli.options",
    "telescope.commands.score": "telescope.cli.score",
    "telescope.explanation": "telescope.scoring.explanation",
    "telescope.explanation:render": "telescope.cli.explanation:render",
    "telescope.files.delimited": "telescope.files.formats.delimited",
    "telescope.files.posts:PostColumns": "telescope.files.fields:PostFields",
    "telescope.files:PostColumns": "telescope.files.fields:PostFields",
    "telescope.fingerprint": "telescope.profiles.fingerprint",
    "telescope.fingerprint:text_digest": "telescope.text.sameness:text_digest",
    "telescope.gathering": "telescope.scoring.gathering",
    "telescope.head": "telescope.retired.head",
    "telescope.judging": "telescope.scoring.judging",
    "telescope.language": "telescope.text.language",
    "telescope.lookalikes": "telescope.text.lookalikes",
    "telescope.measurement": "telescope.scoring.measurement",
    "telescope.measurement:WindowScore": "telescope.scoring.measurement:SegmentScore",
    "telescope.models.any_causal": "telescope.models.causal.any_causal",
    "telescope.models.attention": "telescope.models.causal.attention",
    "telescope.models.encoder:EncoderStage": "telescope.models.encoder:Encoder",
    "telescope.models.gpu_options": "telescope.models.causal.gpu_options",
    "telescope.models.packed_llama": "telescope.models.causal.packed_llama",
    "telescope.models.pair": "telescope.models.causal.pair",
    "telescope.models.pair:PairStage": "telescope.models.causal.pair:Pair",
    "telescope.models.reduction": "telescope.models.causal.reduction",
    "telescope.models.residents": "telescope.models.loaded",
    "telescope.models.residents:Residents": "telescope.models.loaded:LoadedModels",
    "telescope.models.triton_reduction": "telescope.models.causal.triton_reduction",
    "telescope.ngrams": "telescope.scoring.parts.ngrams",
    "telescope.pipeline": "telescope.scoring.pipeline",
    "telescope.pipeline:Evidence": "telescope.retired.head:Evidence",
    "telescope.post:MAX_NESTING": "telescope.files.decoding",
    "telescope.post:MAX_RECORD_BYTES": "telescope.files.decoding",
    "telescope.post:PostFields": "telescope.retired.fields",
    "telescope.post:decode_json": "telescope.files.decoding",
    "telescope.post:decode_text": "telescope.files.decoding",
    "telescope.post:search": "telescope.files.paths",
    "telescope.profile": "telescope.profiles.profile",
    "telescope.reading": "telescope.scoring.preparing",
    "telescope.reading:Reading": "telescope.scoring.preparing:PreparedPost",
    "telescope.reading:Window": "telescope.scoring.preparing:Segment",
    "telescope.reading:read": "telescope.scoring.preparing:prepare",
    "telescope.spec": "telescope.profiles.spec",
    "telescope.stages": "telescope.scoring.runner",
    "telescope.stages:Stage": "telescope.models.batch_model:BatchModel",
    "telescope.stages:StageRunner": "telescope.scoring.runner:BatchRunner",
    "telescope.terminal": "telescope.cli.terminal",
    "telescope.thresholds": "telescope.profiles.thresholds",
    "telescope.verdict_table": "telescope.cli.verdict_table",
    "telescope.warm_up": "telescope.models.warm_up",
}


def forward_moved_names(module: str) -> None:
    """Call it in a module that still exists, and has lost names or submodules."""

    def moved(name: str) -> Any:
        if name == "__all__" and module in MOVES:
            renamed = [old.partition(":")[2] for old in MOVES if old.startswith(f"{module}:")]
            return [each for each in dir(import_module(MOVES[module])) if each[0] != "_"] + renamed
        if f"{module}.{name}" in MOVES:
            return import_module(f"{module}.{name}")
        new_module, _, new_name = MOVES.get(f"{module}:{name}", MOVES.get(module, "")).partition(
            ":"
        )
        new_name = new_name or name
        # `from package import submodule` asks for the attribute first.
        is_submodule = any(Path(each, f"{name}.py").exists() for each in search_path)
        if not new_module or name.startswith("__") or is_submodule:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        value = getattr(import_module(new_module), new_name)
        message = f"{module}.{name} has moved to {new_module}.{new_name}."
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        return value

    search_path = vars(sys.modules[module]).get("__path__", [])
    vars(sys.modules[module])["__getattr__"] = moved


class _OldModules(MetaPathFinder, Loader):
    """Asked last, so only for a module that has no file."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in MOVES:
            return None
        return ModuleSpec(name, self, is_package=any(old.startswith(f"{name}.") for old in MOVES))

    def exec_module(self, module: ModuleType) -> None:
        message = f"{module.__name__} has moved to {MOVES[module.__name__]}."
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        forward_moved_names(module.__name__)


sys.meta_path.append(_OldModules())
