"""Find new hands that are someone else's, through the matcher's shortlist and not all pairs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kiosk.matching.gallery import Entry
from kiosk.matching.matcher import Match, Matcher
from kiosk_admin.enrolment.disputes import Claim
from kiosk_admin.enrolment.gallery import fit_scorer, scratch_matcher, site_matcher, stored_scorer
from kiosk_admin.enrolment.grouping import Group
from kiosk_admin.enrolment.shots import Shot
from kiosk_admin.enrolment.templates import hands_for_doors, pictures_withheld, read_entries
from kiosk_admin.progress import Track
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import Site


@dataclass(frozen=True)
class NewHand:
    name: str
    person_id: str | None  # if the site knows the person already
    group: Group
    shots: list[Shot]  # those of the group that are to be kept


def find_duplicates(
    site: Site, hands: list[NewHand], track: Track
) -> tuple[dict[int, Claim], dict[int, str]]:
    """The hands that someone else has, and why those under two new names go to neither.

    Both are by the hand's place in the list.
    """
    claims: dict[int, Claim] = {}
    reasons: dict[int, str] = {}
    owners = defaultdict(set)
    twins = defaultdict(set)
    for place, match in _confirmed_matches(site, hands, track):
        assert match.hand_id is not None and match.person_id is not None
        if match.hand_id >= 0:
            owners[place].add(match.person_id)
            if match.person_id != hands[place].person_id:
                holder = get_person(site, match.person_id)
                claims[place] = Claim(hands[place].name, holder, match.hand_id)
        elif hands[place].name != hands[~match.hand_id].name:
            twins[place].add(~match.hand_id)
            twins[~match.hand_id].add(place)
    for place in twins.keys() - claims.keys():
        # A twin that was refused for being this very person's hand counts for nothing.
        rivals = [twin for twin in twins[place] if hands[place].person_id not in owners[twin]]
        if rivals:
            rival = hands[min(rivals)]
            reasons[place] = (
                f"the same hand is also given for {rival.name}, in {rival.shots[0].source}, so it "
                "goes to neither; take out the pictures that are under the wrong name, and enrol "
                "again"
            )
    return claims, reasons


def _confirmed_matches(
    site: Site, hands: list[NewHand], track: Track
) -> Iterator[tuple[int, Match]]:
    """Show each new shot to the doors' gallery, and to one of the new and the withheld hands.

    In the second, a new hand has the id `~place`, which is negative.
    """
    with site.transaction(write=False):
        enrolled = hands_for_doors(site)
        others = list(read_entries(site, pictures_withheld(site)))
    if enrolled:
        yield from _search(site_matcher(site), hands, track, "Comparing with the site")
    if others or len({hand.name for hand in hands}) > 1:
        for place, hand in enumerate(hands):
            others += [Entry("new", ~place, shot.template) for shot in hand.shots]
        features = [entry.template.features for entry in others]
        hand_ids = [entry.hand_id for entry in others]
        scorer = stored_scorer(site, len(set(hand_ids))) or fit_scorer(features, hand_ids)
        with scratch_matcher(site, scorer, others) as matcher:
            yield from _search(matcher, hands, track, "Comparing new hands")


def _search(
    matcher: Matcher, hands: list[NewHand], track: Track, step: str
) -> Iterator[tuple[int, Match]]:
    for place, hand in enumerate(track(hands, step, len(hands))):
        for shot in hand.shots:
            matches = matcher.candidates(shot.template)
            yield from ((place, match) for match in matches if match.person_id)
