#!/usr/bin/env bats
# The commands in the README and the manual work. They are taken from the pages, by commands.awk.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/kernel_tree.bash
source "$BATS_TEST_DIRNAME/kernel_tree.bash"

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")

# The changelog quotes commands that no longer work.
pages() {
	(cd "$TOP" && printf '%s\n' README.md doc/*.md | grep -v changelog | xargs "$@")
}

# Makes every file that a page's command names. Paths from ~ and from / lead here too.
make_named_files() {
	local fixtures=$TOP/tests/fixtures name
	make_kernel_tree linux
	git -C linux tag BASE
	echo 'int third;' >linux/third.c
	commit_all linux "Add a file"
	git -C linux tag NEW
	mkdir -p results srv/bench project linux/arch/x86/boot linux/include/config
	ln -s ../../results srv/bench
	# contest looks for the shipped plans beside its own directory.
	mkdir "$WORK/bin"
	cp "$WORK/contest" "$WORK/bin"
	ln -s "$TOP/plans" "$WORK"
	PATH=$WORK/bin:$PATH
	for name in results/a.jsonl results.jsonl OLD; do
		cp "$fixtures/0.5.0-four-filesystems.jsonl" $name
	done
	jq -c '.run += "-2"' OLD >NEW
	contest run -q -n 2 --no-retakes --command true --out night.jsonl >/dev/null
	tee their-mail.txt <"$fixtures/mails/signed-reply.txt" >saved-mail.txt
	for name in linux netbsd; do
		printf 'label,job,time_s\n%s,build,10\n' $name >$name.csv
	done
	printf 'set number 100\nrun\n' >mail-server.cfg
	printf '[db]\nrw=randwrite\nsize=1m\n' >db.fio
	echo 'format = mail' >FILE

	ln -s "$KERNEL" debian
	ln -s "$KERNEL" KERNEL
	cp "$IMAGE_FILE" linux/arch/x86/boot/bzImage
	echo "$RELEASE" >linux/include/config/kernel.release
	echo CONFIG_PROVE_LOCKING=y >debug.config
	# The doctor has no dry run, and would boot that kernel.
	ln -s "$(type -P false)" "$WORK/bin/qemu-system-x86_64"
}

# try_command TEXT: as a dry run if it would measure or remove anything, and on our own device.
try_command() {
	local words directory=.
	HOME=$PWD eval "words=($(sed -E "s,([ =:])/,\\1$PWD/,g; s,$PWD/dev/[a-zA-Z0-9]+,$DEVICE,g" <<<"$1"))"
	[[ ${words[1]} != @(run|ab|clean) ]] || words=("${words[@]::2}" --dry-run "${words[@]:2}")
	[[ $1 != *" --out "* || $1 == *--resume* ]] || words=("${words[@]/%.jsonl/-new.jsonl}")
	case $1 in
	"contest report --plan FILE") words+=(results) ;;
	# Merely to count the files in Linux's tarball takes ten seconds.
	*"--plan scan"*) words+=(--set scan.tree=linux) ;;
	*"--plan worth-posting"*) words+=(--set kernel.source=linux) ;;
	"contest ab"*)
		directory=linux
		[[ ! $1 =~ ^contest\ ab(\ [0-9a-f]{12}){2} ]] || words=("${words[@]::3}" BASE NEW "${words[@]:5}")
		;;
	esac
	env -C $directory HOME="$PWD" "${words[@]}" </dev/null
}

@test "every command of contest's in the README and the manual works" {
	local page text
	need_types ext4 xfs btrfs
	need_uml
	need_qemu
	need_kernel_source
	own_device 64G
	make_named_files
	pages awk -f "$BATS_TEST_DIRNAME/commands.awk" | sort -t $'\t' -uk 2 >"$WORK/commands"
	between 40 1000 "$(wc -l <"$WORK/commands")"
	while IFS=$'\t' read -r page text; do
		untraced try_command "$text" >"$WORK/said" 2>&1 || fail "$page: $text: status $?: $(tail -n 3 "$WORK/said")" || true
	done <"$WORK/commands"
}

# A dry run does not start the command that is the job, so these examples take one real round.
@test "the examples of a command's own figures report them" {
	local example name examples=0
	need_types ext4
	need_uml
	need_programs sqlite3 fio
	while IFS= read -rd '' example; do
		name=$(grep -oE '[a-z0-9_]+_(per_s|us)=' <<<"$example")
		# fio spins on the clock as it starts, which lasts the longer the faster the CPU is.
		eval "$example -q -n 1 --format json --cpu-speed 1 --set read_load.size=16M" </dev/null >report.json
		positive "$(cell no_load "${name%=}")" "$(cell read_load "${name%=}")"
		examples=$((examples + 1))
	done < <(awk -v RS= '/^    contest run.*CONTEST_FIGURES/ { printf "%s%c", $0, 0 }' "$TOP/doc/jobs.md")
	equal $examples 2
}

@test "every link to a heading of the manual finds it" {
	local page link target
	while IFS=: read -r page link; do
		target=$(dirname "$TOP/$page")/${link%#*}
		[[ $link != "#"* ]] || target=$TOP/$page
		sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' >headings
		grep -qxFe "${link#*#}" headings || fail "$page links to $link"
	done < <(cd "$TOP" && grep -oP '\]\(\K[^):]*#[^)]+' README.md results/published/README.md doc/*.md)
}

@test "every script and target of make that the pages name is there" {
	for script in $(pages grep -ohE '(^|[ `])scripts/[-a-z]+' | sort -u | tr -d ' `'); do
		[ -x "$TOP/$script" ] || fail "there is no $script"
	done
	targets=$(grep -oE '(`|&& |sudo |^    )make [a-z][-a-z]*' "$TOP/README.md" | sed 's/.* //' | sort -u)
	contains "$targets" install
	# With -q, the status is 2 only for a target that make does not know.
	# shellcheck disable=SC2086
	exits 1 "" env -u MAKEFLAGS make -qk -C "$TOP" MAKE=true $targets
}
