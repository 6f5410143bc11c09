# The directories of this process's cgroups, in the hierarchies that contest uses.
own_cgroups() {
	local controllers path mount
	while IFS=: read -r _ controllers path; do
		case ,$controllers, in
		,,) mount=$(findmnt -fnt cgroup2 -o TARGET) ;;
		,cpuacct, | ,memory, | ,blkio,) mount=$(findmnt -fnt cgroup -O "$controllers" -o TARGET) ;;
		*) continue ;;
		esac || continue
		[ -z "$mount" ] || [ ! -d "$mount$path" ] || echo "$mount${path%/}"
	done </proc/self/cgroup
}
