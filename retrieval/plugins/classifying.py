"""Asks the plugins whether a chunk or an image also belongs in a collection of theirs."""

import hashlib
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from retrieval import files
from retrieval.encoders import Vectors
from retrieval.models import Chunk, Collection, Document, Image, Modality, Placement
from retrieval.plugins import namespaces, nodes
from retrieval.plugins.contract import ClassificationContext, ClassificationDecision
from retrieval.plugins.encoders import Encoder, as_vector, misconfigured
from retrieval.plugins.hooks import Hook, HookContext
from retrieval.plugins.host import host
from retrieval.plugins.registry import is_default_collection

CLASSIFY = {Modality.TEXT: Hook.CLASSIFY_CHUNK, Modality.VISUAL: Hook.CLASSIFY_VISUAL}
EMBED = {Modality.TEXT: Hook.EMBED_TEXT, Modality.VISUAL: Hook.EMBED_VISUAL}


def context_of(document: Document, **extra: Any) -> HookContext:
    return HookContext(namespaces.resolve(), document.kb.name, str(document.id), extra)


def require_profile() -> None:
    """Without its plugin a document would be indexed, but not as the operator meant it to be."""
    if problem := host().problem:
        raise misconfigured(problem)


def is_wanted(modality: Modality) -> bool:
    return host().bus.has(CLASSIFY[modality])


def placement_for(entry: Chunk | Image) -> Placement | None:
    content = entry.content if isinstance(entry, Chunk) else files.read(entry.storage_key)
    decision = _classify(entry, content)
    if decision is None or is_default_collection(decision.target_collection):
        return None
    registry = host().encoders
    _, encoder = registry.pair(decision.target_collection, decision.target_encoder)
    shown = nodes.text_node(entry) if isinstance(entry, Chunk) else _visual(entry, content)
    payload = {
        "collection": decision.target_collection,
        "decision": decision,
        "text_node": shown if isinstance(entry, Chunk) else None,
        "visual": None if isinstance(entry, Chunk) else shown,
        "vector": _embed(entry, content, shown, decision, encoder),
    }
    payload = host().bus.chain(Hook.UPSERT_VECTORS, context_of(entry.document), payload)
    profile, _ = registry.pair(payload["collection"], encoder.name)
    vector: Vectors = as_vector(payload["vector"], dim=profile.dim, source=encoder.name)
    return Placement(
        document=entry.document,
        collection=collection_for(profile.name, entry.modality, encoder.model, profile.dim),
        entry_id=entry.id,
        vector=vector.tobytes(),
        decision=asdict(decision) | {"metadata": dict(decision.metadata)},
    ).identify()


def _classify(entry: Chunk | Image, content: str | bytes) -> ClassificationDecision | None:
    document, context = entry.document, context_of(entry.document)
    subject = ClassificationContext(
        content=content,
        modality=str(entry.modality),
        document_id=str(document.id),
        kb_name=document.kb.name,
        plugin_namespace=context.plugin_namespace,
        parent_section=document.path_of(entry.headings),
        source_chunk_id=str(entry),
        file_ext=PurePosixPath(document.file_name).suffix.lower(),
        extra={"type": str(entry.kind), "source_type": document.source_type},
    )
    decision: ClassificationDecision | None = host().bus.first(
        CLASSIFY[entry.modality], context, subject
    )
    return decision


def _visual(image: Image, content: str | bytes) -> dict[str, Any]:
    return {
        "chunk_id": image.image_id,
        "type": str(image.kind),
        "data": content,
        "summary": image.caption,
        "parent_section": image.parent_section,
    }


def _embed(
    entry: Chunk | Image,
    content: str | bytes,
    shown: Any,
    decision: ClassificationDecision,
    encoder: Encoder,
) -> Any:
    context = context_of(entry.document)
    answer = host().bus.first(
        EMBED[entry.modality],
        context,
        shown,
        decision=decision,
        kb_name=context.kb_name,
        document_id=context.document_id,
    )
    if answer is not None:
        return answer.metadata["embedding"] if hasattr(answer, "metadata") else answer
    if isinstance(content, str):
        return encoder.encode_text(content).tolist()
    return encoder.encode_image(content).tolist()


def collection_for(specialty: str, modality: Modality, model: str, dimension: int) -> Collection:
    identity = {"specialty": specialty, "modality": modality, "model": model}
    if (collection := Collection.objects.filter(**identity).first()) is None:
        name = specialty
        if Collection.objects.filter(name=name).exists():
            name += "_" + hashlib.sha256(f"{modality}:{model}".encode()).hexdigest()[:12]
        defaults = {"name": name, "dimension": dimension}
        collection, _ = Collection.objects.get_or_create(defaults, **identity)
    if collection.dimension != dimension:
        raise misconfigured(
            f"{specialty} holds vectors of {collection.dimension} values from {model}, so an "
            f"encoder that gives {dimension} needs another name."
        )
    return collection
