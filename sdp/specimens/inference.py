"""Inference of specimen ids for scans that have none."""

from sdp.grouping import encode_groups
from sdp.signals import SignalSet
from sdp.specimens.candidates import (
    Candidate,
    list_column_candidates,
    list_name_candidates,
    list_target_candidates,
)
from sdp.specimens.repeats import (
    find_consecutive_repeats,
    find_isolated_clusters,
    find_periodic_repeats,
)
from sdp.specimens.similarity import ResidualEmbedding

# Fewer scans give no statistical evidence.
MIN_SCANS = 8
_REPEATS_SOURCE = "repeat scans that were found from their similarity and order"


def infer_specimens(signals: SignalSet) -> Candidate | None:
    """Return the grouping that a column, the names or the repeats show best, or None."""
    if len(signals) < MIN_SCANS:
        return None
    embedding = ResidualEmbedding(signals)
    candidates = [*list_column_candidates(signals), Candidate(signals.samples, "equal scan names")]
    candidates += list_name_candidates(signals)
    if embedding.is_continuous:
        candidates += list_target_candidates(signals)
    named = select_candidate(embedding, candidates)
    repeats = find_repeats(embedding)
    if named is None:
        return repeats
    named = Candidate(encode_groups(embedding.strata, named.ids), named.source)
    if repeats is None:
        return named
    # Named ids are preferred, unless they separate most of the repeats.
    link_count = len(signals) - len(set(repeats.ids))
    preserved_link_count = len(signals) - encode_groups(named.ids, repeats.ids).max() - 1
    return named if preserved_link_count >= link_count / 2 else repeats


def find_repeats(embedding: ResidualEmbedding) -> Candidate | None:
    """Return the repeat scans that the values and their order show, if there are any."""
    ids = None
    if not embedding.is_continuous:
        ids = find_periodic_repeats(embedding)
        if ids is None and embedding.test_order().is_significant:
            ids = find_consecutive_repeats(embedding)
    if ids is None:
        ids = find_isolated_clusters(embedding)
    return None if ids is None else Candidate(ids, _REPEATS_SOURCE)


def select_candidate(embedding: ResidualEmbedding, candidates: list[Candidate]) -> Candidate | None:
    """Return the candidate with the strongest significant evidence. The earlier wins a tie."""
    # Most strata must be divided, or the grouping describes classes and not specimens.
    min_group_count = 1.5 * (embedding.strata.max() + 1)
    best = None
    best_z_score = 0.0
    for candidate in candidates:
        if encode_groups(embedding.strata, candidate.ids).max() + 1 < min_group_count:
            continue
        evidence = embedding.test_groups(candidate.ids)
        if evidence.is_significant and evidence.z_score > 1.001 * best_z_score:
            best = candidate
            best_z_score = evidence.z_score
    return best
