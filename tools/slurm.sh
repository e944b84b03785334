#!/usr/bin/env bash
# A one-node Slurm on this machine's loopback, to try utils/run_slurm.sh on. It needs Debian's slurm-wlm and munge.
#   tools/slurm.sh start FOLDER && export SLURM_CONF=FOLDER/slurm.conf
#   tools/slurm.sh stop FOLDER
# Its key, state and logs are all in FOLDER, so it leaves any other Slurm or munge alone.
# The node claims 8 CPUs and 2 GPUs, whatever it has, so that requests for them can be seen to arrive.
set -euo pipefail
PATH=$PATH:/usr/sbin

refuse() {
  echo "$0: error: $1" >&2
  exit 2
}

[[ $# -eq 2 && $1 =~ ^(start|stop)$ ]] || refuse "usage: $0 start|stop FOLDER"
state=$(realpath -m "$2")
export SLURM_CONF=$state/slurm.conf

# running DAEMON: its process id, unless that has since gone to another program.
running() {
  local pid
  pid=$(cat "$state/$1.pid" 2>/dev/null) && grep -qsF "$state/" "/proc/$pid/cmdline" && echo "$pid"
}

# within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.2
  done
}

is_stopped() { ! running "$1" >/dev/null; }
has_no_jobs() { [ -z "$(squeue --noheader)" ]; }
is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }

stop() {
  local daemon pid
  if ! is_stopped slurmctld && ! is_stopped slurmd; then
    scancel --partition=sedkit && within 30 has_no_jobs || true
  fi
  for daemon in slurmd slurmctld munged; do
    if pid=$(running $daemon); then
      kill "$pid"
      within 20 is_stopped $daemon || kill -9 "$pid"
    fi
  done
}

configure() {
  cat <<CONF
ClusterName=sedkit
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=$address CPUs=8 RealMemory=65536 Gres=gpu:2
PartitionName=sedkit Nodes=node Default=YES
CONF
}

start() {
  for program in munged mungekey slurmctld slurmd sbatch; do
    command -v $program >/dev/null || refuse "$program is not installed; Debian has it in slurm-wlm or munge"
  done
  [[ $state =~ ^[A-Za-z0-9_./-]{1,80}$ ]] || refuse "FOLDER holds sockets, so its path must be short and plain"
  [ -z "$(ls -A "$state" 2>/dev/null)" ] || refuse "$state is not empty"
  # Slurm listens either on every interface or on the address of the host's name.
  address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
  [[ $address == 127.* ]] || refuse "the name $(hostname) is not a loopback address in /etc/hosts"
  read -r controller_port node_port < <(python3 -c '
import socket, sys
print(*(it.getsockname()[1] for it in [socket.create_server((sys.argv[1], 0)) for _ in range(2)]))' "$address")

  mkdir -p "$state"/{controller,node}
  chmod 700 "$state" # whoever can reach munge's socket can submit jobs
  configure >"$SLURM_CONF"
  printf 'Name=gpu File=/dev/%s\n' null zero >"$state/gres.conf"
  trap stop EXIT
  mungekey --create --keyfile "$state/munge.key"
  # Without --force, munged wants its socket's folder open to all.
  munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munged.pid" \
    --log-file "$state/munged.log" --seed-file "$state/munge.seed" 2>"$state/munged.warnings"
  slurmctld -f "$SLURM_CONF"
  slurmd -f "$SLURM_CONF" -N node
  within 60 is_idle || refuse "the node did not come up; the logs are in $state"
  trap - EXIT
  echo "export SLURM_CONF=$SLURM_CONF"
}

if [ "$1" = start ]; then start; else stop; fi
