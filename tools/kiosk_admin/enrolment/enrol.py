"""Put people's hands into the site: all of one run, or none of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date

from filelock import FileLock

from kiosk.errors import KioskError
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.enrolment.disputes import (
    describe_claim,
    is_withheld,
    open_disputes,
    settle_dispute,
)
from kiosk_admin.enrolment.doubts import Confirm, maybe_gone, never, similar_names
from kiosk_admin.enrolment.duplicates import NewHand, find_duplicates
from kiosk_admin.enrolment.folders import Applicant, Refusal
from kiosk_admin.enrolment.gallery import update_scorer
from kiosk_admin.enrolment.grouping import PICTURES_PER_HAND, best_shots, group_shots
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.enrolment.shots import Shot, poor_pictures_warning
from kiosk_admin.enrolment.templates import refresh_templates, templates_by_hand
from kiosk_admin.progress import Track, quietly
from kiosk_admin.site.access.rights import doors_of
from kiosk_admin.site.hands import HandRecord, add_hand, add_picture, hands_of, remove_hand
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.people import (
    PersonRecord,
    add_person,
    check_consent,
    find_person,
    person_by_id,
    record_consent,
)
from kiosk_admin.site.store import Site

MAX_HANDS_PER_PERSON = 10
TOO_MANY_HANDS = (
    f"it matches none of this person's {MAX_HANDS_PER_PERSON} hands, which is the limit; "
    "leave out other people's pictures, or use --replace"
)


@dataclass(frozen=True)
class Terms:
    """What the administrator has said about an enrolment."""

    consent: str
    consent_until: date | None = None  # None leaves a known person's date as it is
    replace_all: bool = False
    replace_hands: Collection[int] = ()
    add_hand: bool = False  # a hand that matches none of a known person's is theirs all the same
    different_person: bool = False  # a new name is not the known one that it is like
    from_folder: bool = False  # nobody typed the names, so some may be of people who have gone
    person_id: str | None = None  # who must still hold the name, so that nobody new is added

    @property
    def expects_new_hand(self) -> bool:
        return self.add_hand or self.replace_all or bool(self.replace_hands)

    def replaced(self, person: PersonRecord | None) -> set[int]:
        held = set(person.hand_ids if person else ())
        return held if self.replace_all else held.intersection(self.replace_hands)


@dataclass(frozen=True)
class Enrolled:
    name: str
    person_id: str
    is_new: bool
    added: int  # pictures
    hands: list[HandRecord]
    may_use: list[str]
    warnings: list[str]  # about poor pictures


@dataclass(frozen=True)
class Outcome:
    enrolled: list[Enrolled]
    refusals: list[Refusal]


def check_terms(site: Site, names: Collection[str], terms: Terms) -> None:
    """Refuse now what would be refused after all the work."""
    check_consent(terms.consent)
    if terms.consent_until and terms.consent_until < site.today():
        raise KioskError(f"consent that ended on {terms.consent_until} allows no enrolment")
    for name in names if terms.replace_hands else ():
        for hand_id in set(terms.replace_hands) - terms.replaced(find_person(site, name)):
            raise KioskError(f"{clean_name(name)} has no hand {hand_id}; `show` lists their hands")


def enrol_files(
    site: Site,
    applicants: list[Applicant],
    terms: Terms,
    track: Track = quietly,
    confirm: Confirm = never,
) -> Outcome:
    check_terms(site, [applicant.name for applicant in applicants], terms)
    names = [applicant.name for applicant in applicants for _ in applicant.files]
    answers = read_files([path for applicant in applicants for path in applicant.files])
    shots: dict[str, list[Shot]] = defaultdict(list)
    refusals = []
    for name, answer in zip(names, track(answers, "Reading files", len(names)), strict=True):
        if isinstance(answer, Refusal):
            refusals.append(answer)
        else:
            shots[name] += answer
    outcome = enrol_shots(site, shots, terms, track, confirm)
    return Outcome(outcome.enrolled, refusals + outcome.refusals)


def enrol_shots(
    site: Site,
    shots: Mapping[str, list[Shot]],
    terms: Terms,
    track: Track = quietly,
    confirm: Confirm = never,
    on_stored: Callable[[Enrolled], None] = lambda _: None,
) -> Outcome:
    """Enrol each name's shots. What is in doubt is refused without a yes.

    `on_stored` is called inside the transaction that stores them.
    """
    check_terms(site, shots, terms)
    # Two enrolments at once could each miss the other's hand. Other commands need not wait.
    with FileLock(site.folder / "enrol.lock", mode=0o600):
        refresh_templates(site)
        hands: list[NewHand] = []
        refusals: list[Refusal] = []
        for name in track(shots, "Sorting into hands", len(shots)):
            fitting, too_many = _sort_into_hands(site, name, shots[name], terms)
            hands += fitting
            refusals += _refuse(too_many, TOO_MANY_HANDS)
        # The hands of refused names are compared too: one may also lie in someone else's folder.
        claims, twins = find_duplicates(site, hands, track) if hands else ({}, {})
        gone = maybe_gone(site, shots) if terms.from_folder else {}
        unchecked = [] if terms.different_person else [name for name in shots if name not in gone]
        similar = similar_names(site, unchecked, confirm)
        refused_names = gone | similar | _ended_consents(site, shots, terms)
        accepted = defaultdict(list)
        for place, hand in enumerate(hands):
            if place in claims:
                continue
            if reason := (
                twins.get(place)
                or refused_names.get(hand.name)
                or _unconfirmed(site, hand, terms, confirm)
            ):
                refusals += _refuse(hand.group.shots, reason)
            else:
                accepted[hand.name].append(hand)
        with site.transaction():
            enrolled = [_store(site, own, terms) for own in accepted.values()]
            for each in enrolled:
                on_stored(each)
            # A name like a known one is probably that person's, and so no rival.
            open_disputes(site, {each for each in claims.values() if each.name not in similar})
            for place, claim in claims.items():
                refusals += _refuse(hands[place].group.shots, describe_claim(site, claim))
    if enrolled:
        update_scorer(site)  # now, so that an urgent revocation's build need not
    return Outcome(enrolled, refusals)


def _refuse(shots: list[Shot], reason: str) -> list[Refusal]:
    return [Refusal(source, reason) for source in dict.fromkeys(shot.source for shot in shots)]


def _sort_into_hands(
    site: Site, name: str, shots: list[Shot], terms: Terms
) -> tuple[list[NewHand], list[Shot]]:
    """The hands that the person has room for, and the shots of any others."""
    person = find_person(site, name)
    enrolled = templates_by_hand(site, person.id) if person else {}
    kept = {hand_id: enrolled[hand_id] for hand_id in enrolled.keys() - terms.replaced(person)}
    room = MAX_HANDS_PER_PERSON - len(kept)
    hands, too_many = [], []
    for group in group_shots(shots, kept):
        if group.hand_id is None and (room := room - 1) < 0:
            too_many += group.shots
        else:
            person_id = person.id if person else None
            hands.append(NewHand(name, person_id, group, best_shots(group.shots)))
    return hands, too_many


def _ended_consents(site: Site, names: Collection[str], terms: Terms) -> dict[str, str]:
    reasons = {}
    for name in () if terms.consent_until else names:
        person = find_person(site, name)
        if person and person.consent_until and person.consent_until < site.today():
            ended = f"consent ended on {person.consent_until}"
            reasons[name] = f"{ended}; give its new end with --consent-until"
    return reasons


def _unconfirmed(site: Site, hand: NewHand, terms: Terms, confirm: Confirm) -> str | None:
    """Why a hand is refused that is in dispute, or that matches none of its person's."""
    hand_id = hand.group.hand_id
    if terms.expects_new_hand or (hand_id and not is_withheld(site, hand_id)):
        return None
    person = find_person(site, hand.name)
    if not person or not person.hand_ids:
        return None
    doubt = (
        f"was given both for {person.name} and for someone else"
        if hand_id
        else f"matches no enrolled hand of {person.name}"
    )
    if confirm(f"The hand in {hand.shots[0].source} {doubt}. Is it theirs all the same?"):
        return None
    otherwise = (
        f"if not, run `remove-hand {person.id} {hand_id}`"
        if hand_id
        else "if it is a namesake's, enrol it under a name of their own"
    )
    return f"this hand {doubt}; if it is theirs, give --add-hand; {otherwise}"


def _store(site: Site, hands: list[NewHand], terms: Terms) -> Enrolled:
    name, known_id = hands[0].name, hands[0].person_id
    person = find_person(site, name)
    extended = {hand.group.hand_id for hand in hands} - {None}
    is_same = (person and person.id) == known_id and terms.person_id in (None, known_id)
    if not is_same or not extended <= set(person.hand_ids if person else ()):
        raise KioskError(f"another command changed {name} meanwhile; nothing was enrolled")
    person_id = known_id or add_person(site, name)
    until = terms.consent_until or (person.consent_until if person else None)
    record_consent(site, person_id, terms.consent, until)
    for hand_id in terms.replaced(person):
        remove_hand(site, person_id, hand_id)
    for hand_id in filter(None, extended):
        if terms.add_hand or is_withheld(site, hand_id):  # a withheld one got here with a yes
            settle_dispute(site, person_id, hand_id)
    added = sum(_store_hand(site, person_id, hand) for hand in hands)
    stored = person_by_id(site, person_id)
    return Enrolled(
        name=stored.name,
        person_id=person_id,
        is_new=not person,
        added=added,
        hands=hands_of(site, person_id),
        may_use=doors_of(site, stored.groups),
        warnings=[text for hand in hands if (text := poor_pictures_warning(hand.shots))],
    )


def _store_hand(site: Site, person_id: str, hand: NewHand) -> int:
    """Add the shots that the hand lacks, and count them. Its oldest other pictures make room."""
    hand_id = hand.group.hand_id or add_hand(site, person_id, hand.group.label)
    held = dict(
        site.db.execute(
            "SELECT image, id FROM pictures JOIN crops ON picture_id = id WHERE hand_id = ? "
            "ORDER BY id DESC",
            (hand_id,),
        )
    )
    fresh = [shot for shot in hand.shots if held.pop(shot.crop.jpeg, None) is None]
    for picture_id in list(held.values())[PICTURES_PER_HAND - len(hand.shots) :]:
        site.db.execute("DELETE FROM pictures WHERE id = ?", (picture_id,))
    for shot in fresh:
        add_picture(
            site,
            hand_id,
            image=shot.crop.jpeg,
            landmarks=shot.crop.landmarks,
            feature_version=FEATURE_VERSION,
            template=shot.template.to_bytes(),
        )
    return len(fresh)
