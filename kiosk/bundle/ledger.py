"""What a bundle grants, so that a site restored from a backup cannot grant it again unawares.

A suspension or a lost card can be undone on purpose, so no notice can carry it for good. What
tells purpose from accident is whether the site knows the bundle that took the right away.
"""

import msgspec


class Ledger(msgspec.Struct, frozen=True):
    """Holders and rights are digests under the site's secret, so a check-in may carry them."""

    history: frozenset[str]  # a random mark of this build, and of each that its site knew of
    # By holder: a person, a door, or the site's rules. Sorted tuples are far smaller than sets.
    rights: dict[str, tuple[str, ...]]
    proof: bytes = b""  # only the site can make it, so a door cannot hold up a push with a lie
    version: int = 1  # of the rights' digests, which compare only within one version
    unconfirmed: bool = False  # its site was restored, and has not yet heard from a door

    def knows(self, other: "Ledger") -> bool:
        return self.history >= other.history

    def beyond(self, other: "Ledger") -> set[str]:
        """The rights that only this ledger has.

        A holder whom `other` lacks is new, or else revoked or erased, which notices see to.
        """
        shared = self.rights.keys() & other.rights.keys()
        return set().union(*({*self.rights[key]} - {*other.rights[key]} for key in shared))
