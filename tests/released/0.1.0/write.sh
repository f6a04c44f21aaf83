#!/usr/bin/env bash
# Wrote the files beside it, from inputs/ and batch/instances/, with release 0.1.0 (c046c1b).
# They stand for what users have on disk, so never write them again with later code.
#
# Usage: write.sh CHECKOUT_OF_THE_RELEASE
set -euo pipefail
PYTHONPATH="$(realpath "$1")"
export PYTHONPATH
cd "$(dirname "$0")" # Relative paths keep this machine's folders out of the files.
test "$(python -c 'import mfsolver; print(mfsolver.__file__)')" = "$PYTHONPATH/mfsolver/__init__.py"
mfsolver() { python -m mfsolver "$@"; }

rides=(inputs/rides.csv --fleet inputs/vans.csv --speed 30 --max-wait 10 --max-jobs 4
    --pickup-service 2 --dropoff-service 1 --max-duration 120 --max-distance 50)
mfsolver convert "${rides[@]}" --output rides.instance.json
mfsolver solve "${rides[@]}" --effort 0.05 --output rides.solution.json
mfsolver solve "${rides[@]}" --effort 0.05 --output rides.stops.csv

mfsolver convert batch/instances/shops.vrp --output shops.instance.json
mfsolver convert inputs/street_trips.csv --roads inputs/streets.graphml --depot mill --open \
    --objective makespan --vehicles 2 --output streets.instance.json

# No ids and no depot: this plan names its trips by row, and its depot only in words.
mfsolver solve batch/instances/trips.csv --max-jobs 2 --backend exact --output trips.solution.json

mfsolver batch batch/instances --output batch/results --backend exact --workers 1

# Of all recipes this one has the fewest weights, and at step 0 most of its state packs to nothing.
mfsolver train mfvrp --steps 0 --batch 1 --device cpu --output mfvrp.checkpoint.npz
