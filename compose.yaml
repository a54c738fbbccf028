# See "Docker" in docs/deployment.md.
name: steward

services:
  steward:
    build:
      context: .
      args:
        TOOLCHAINS: '' # Debian's packages, such as golang-go python3-venv
    volumes:
      - home:/var/lib/steward
    # Steward listens on loopback only, which a published port cannot reach.
    network_mode: host
    restart: unless-stopped
    init: true
    # It stops its agents and its Temporal server itself, in order.
    stop_grace_period: 1m
    pids_limit: 16384
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges=true
      # bubblewrap makes user namespaces, mounts in them, and needs a /proc that nothing masks.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

volumes:
  home:
