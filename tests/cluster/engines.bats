#!/usr/bin/env bats
# Shards on real engines: sshd and a one-node Slurm, started here on the loopback of a network
# namespace of their own. "make test-cluster" runs this; "scripts/deps cluster" installs them.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/../e2e/helpers.bash"

SCRIPTS=$BATS_TEST_DIRNAME/../../scripts

setup() {
	enter_work
	need_root
	[ "$(ip -o link show up | cut -d: -f2 | xargs)" = lo ] || skip "run it with make test-cluster"
	export CONTEST=$WORK/contest
	DAEMONS=()
	mkdir "$WORK/local"
	cat >plan.ini <<-EOF
		dir = $WORK/local
		runs = 3
		warmup = 0
		command = sleep 0.1; test ! -e "$WORK/fail-{}"
		loads = fsync_load meta_load
	EOF
}

teardown() {
	[ ${#DAEMONS[@]} -eq 0 ] || kill "${DAEMONS[@]}"
	[ ${#DAEMONS[@]} -eq 0 ] || wait "${DAEMONS[@]}" || true
	leave_work
}

daemon() {
	"$@" >>"$WORK/daemons.log" 2>&1 3>&- &
	DAEMONS+=($!)
}

# start_sshd NAME PORT: a machine of that name, with a home directory of its own.
start_sshd() {
	mkdir "$WORK/$1"
	daemon unshare --uts --mount sh -ec 'hostname "$0"; mount --bind "$1" ~root
		mount -t tmpfs none /run; mkdir -m 755 /run/sshd; shift; exec "$@"' "$1" "$WORK/$1" \
		"$(command -v sshd)" -D -e -f /dev/null -h "$WORK/key" -o "ListenAddress=127.0.0.1:$2" \
		-o "AuthorizedKeysFile=$WORK/key.pub" -o StrictModes=no -o PidFile=none -o UsePAM=yes
	printf 'Host %s\n HostName 127.0.0.1\n Port %s\n' "$1" "$2" >>"$WORK/ssh_config"
	await ssh -F "$WORK/ssh_config" "$1" true
}

@test "GNU parallel takes a shard on each of two hosts, whose rows keep their own baselines" {
	type sshd parallel rsync >/dev/null || skip "needs openssh-server, parallel and rsync"
	ssh-keygen -q -t ed25519 -N '' -f "$WORK/key"
	printf 'IdentityFile %s\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nLogLevel error\n' \
		"$WORK/key" >"$WORK/ssh_config"
	export PARALLEL_SSH="ssh -F $WORK/ssh_config" PARALLEL_HOME=$WORK/tmp REMOTE_CONTEST=$CONTEST
	start_sshd one 2201
	start_sshd two 2202
	mkdir "$WORK/local/a b"
	"$SCRIPTS/shard-ssh" -o 'the results' -f json one,two plan.ini --label "it's {} \$x" >report.json
	equal "$(jq -r '.cells[] | select(.load != "no_load") | .host' report.json | sort | xargs)" "HOST1 HOST2"
	equal "$(cell no_load runs | xargs) $(cell meta_load label)" "3 3 it's {} \$x"
	jq -e '.cells | group_by(.host) | all(.[1].time_s / .[0].time_s / .[1].ratio | . > 0.9999 and . < 1.0001)' \
		report.json
	equal "$(find "$WORK/one" "$WORK/two" -name 'shard-*')" ""

	touch "$WORK/fail-{}"
	exits 1 "the job exited with status 1" "$SCRIPTS/shard-ssh" one,two plan.ini
	contains "$OUT" "n/a  2 void"
}

start_slurm() {
	export SLURM_CONF=$WORK/slurm/slurm.conf
	mkdir -p "$WORK"/slurm/{state,spool}
	# The resolver gives Slurm no address while 127.0.0.1 is the only one.
	ip address replace 127.0.0.2/8 dev lo
	(umask 077 && head -c 128 /dev/urandom >"$WORK/slurm/key")
	daemon munged -F -f --key-file="$WORK/slurm/key" --socket="$WORK/slurm/munge" \
		--pid-file="$WORK/slurm/munge.pid" --seed-file="$WORK/slurm/seed"
	cat >"$SLURM_CONF" <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		AuthInfo=socket=$WORK/slurm/munge
		StateSaveLocation=$WORK/slurm/state
		SlurmdSpoolDir=$WORK/slurm/spool
		SlurmctldPidFile=$WORK/slurm/slurmctld.pid
		SlurmdPidFile=$WORK/slurm/slurmd.pid
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SlurmdParameters=config_overrides
		NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
		PartitionName=all Nodes=ALL Default=YES
	EOF
	await test -S "$WORK/slurm/munge"
	daemon slurmctld -D
	daemon slurmd -D
	await sh -c 'sinfo -ho %t | grep -qx idle' || fail "$(tail "$WORK/daemons.log")"
}

@test "Slurm takes the shards one at a time on an exclusive node" {
	type slurmctld slurmd sbatch munged >/dev/null || skip "needs slurmctld, slurmd and munge"
	start_slurm
	"$SCRIPTS/shard-slurm" -o 'the results' -f json 2 plan.ini --label "it's \$x" >report.json
	equal "$(jq -c '[.cells[].runs]' report.json) $(cell meta_load label)" "[3,3,3,3] it's \$x"
	# The node has two CPUs, so only --exclusive keeps the two apart.
	lacks "$(cell no_load notes)" "another run"

	touch "$WORK/fail-{}"
	exits 1 "a shard failed" "$SCRIPTS/shard-slurm" 2 plan.ini
	contains "$OUT" "n/a  2 void"
}
