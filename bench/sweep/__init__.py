"""Times many shapes of work at two sizes, each beside a peer.

Every module of `areas` has a generator `cases(lab)`. It should make an input only inside the
works that use it, so that `--match` can pass over it.
"""
