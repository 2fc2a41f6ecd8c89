"""`ener push`"""

from argparse import Namespace

from ener.trainers import push


def run(args: Namespace) -> None:
    print(push(args.model, args.repo_id, private=not args.public))
