//! Files, disks, services, accounts and system packages, on Unix and on Windows. This file is data.

use super::{Tool, program, tool};

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    program("rm").destroys("with -r --no-preserve-root"),
    program("find").destroys("with -delete"),
    program("rsync").destroys("with --delete --delete-after --delete-before --delete-during --delete-excluded --remove-source-files"),
    program("tar").destroys("with --remove-files"),
    program("dd").destroys("* of=*"),
    program("mv").destroys("* /dev/null"),
    program("cp").destroys("/dev/null|/dev/zero"),
    program("rimraf shred srm wipe truncate unlink").destroys("*"),
    program("chmod").changes("with -R, 777|0777|666|000|a+rwx|a+w|o+w|ugo+rwx|+s|u+s|g+s|4755"),
    program("chown chgrp setfacl chflags").changes("with -R --recursive"),
    program("chattr").changes("*"),

    program("lvremove vgremove pvremove lvreduce vgreduce lvresize pvcreate wipefs blkdiscard sfdisk cfdisk gdisk sgdisk resize2fs")
        .destroys("*"),
    program("fdisk").destroys("/dev/*"),
    program("parted").destroys("* rm|mklabel|mkpart|resizepart"),
    program("mdadm").destroys("with -S -C --stop --create --remove --fail --zero-superblock --grow"),
    program("hdparm").destroys("with --security-erase --security-erase-enhanced --trim-sector-ranges"),
    tool("zfs zpool", "").queries("list $").destroys("destroy|rollback|labelclear|remove|detach"),
    tool("btrfs dmsetup cryptsetup nvme", "").destroys("* remove|remove_all|wipe_table|luksFormat|luksErase|erase|format|sanitize"),
    tool("diskutil", "").queries("list|info").destroys("* erase*|zeroDisk|randomDisk|secureErase|reformat|delete*"),
    tool("tmutil", "").destroys("delete*").changes("disable"),
    program("umount swapoff").changes("*"),
    program("lsblk lscpu lsusb lspci lsmod findmnt vmstat iostat sw_vers getconf").queries("$, -*"),
    program("mount").queries("$").changes("with -o --bind"),
    program("w who last locale lsb_release dmesg").queries("$"),
    program("unzip").queries("-l * $"),

    tool("systemctl", "-H -M --host --machine")
        .queries("$, status|is-active|is-enabled|is-failed|list-*|--failed, --user status|is-active|list-*").unless("-H --host")
        .changes("stop|restart|disable|mask|kill|isolate|rescue|emergency|suspend|hibernate"),
    program("journalctl")
        .queries("$, -*").unless("--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --relinquish-var
                                 --smart-relinquish-var --setup-keys --update-catalog --cursor-file")
        .destroys("with --vacuum-size --vacuum-time --vacuum-files"),
    program("service").queries("* status $").changes("* stop|restart"),
    tool("launchctl", "").queries("list $").changes("unload|bootout|remove|disable|stop|kill"),
    tool("pm2 supervisorctl", "").changes("stop|kill|shutdown"),
    program("nginx").changes("with -s"),
    program("apachectl apache2ctl caddy").changes("* stop|graceful-stop"),
    tool("tmux", "-L -S").changes("kill-server"),
    program("kill").changes("with -9 -KILL -SIGKILL"),
    program("pkill killall").changes("*"),
    program("crontab").queries("-l $").destroys("with -r").changes("-"),
    program("history").destroys("with -c"),
    program("sudo doas su pkexec run0 runas").changes("*"),
    program("useradd userdel usermod deluser groupdel passwd chpasswd visudo chsh").changes("*"),
    program("iptables ip6tables").changes("with -F -X -P -D -A -I --flush --policy"),
    program("nft ufw").changes("flush|disable|reset|allow|deny"),
    tool("ip", "").queries("addr|a|link|route|r|neigh $, addr|link|route|neigh show|list").changes("* del|flush|down"),
    program("ifconfig").queries("$, -a $").changes("* down"),
    program("sysctl").changes("with -w"),
    program("setenforce rmmod insmod csrutil spctl nvram grub-install nsupdate telinit").changes("*"),
    program("init").changes("1|2|3|4|5|s|S"),
    program("nc ncat netcat").changes("with -e -c --exec --sh-exec"),

    tool("brew", "")
        .queries("HELP, list|ls|info|search|outdated|deps|uses|leaves|desc|doctor|config|missing|--prefix|--cellar|--repository,
                  tap|services $, services list|info, tap-info")
        .except("* *.rb").unless("--github --eval-all")
        .changes("services stop").installs("install|reinstall|upgrade|uninstall|remove|rm|untap|cleanup|autoremove"),
    tool("apt apt-get aptitude", "-o -c -t").queries("list|show|search|policy|depends|rdepends").unless("-o -c --option --config-file")
        .installs("install|remove|purge|autoremove|upgrade|full-upgrade|dist-upgrade"),
    tool("apt-cache", "").queries("show|search|policy|depends|rdepends|madison").unless("-o -c -p -s --option --config-file"),
    program("dpkg").queries("-l|-L|-s|-S $, -l|-L|-s|-S * $").installs("with -i -r -P --install --remove --purge"),
    tool("dnf yum zypper", "-c -R").queries("list|info|search|provides|repolist").unless("-c --config --setopt")
        .installs("install|remove|erase|autoremove|update|upgrade"),
    program("rpm").queries("-qa $, -q|-qi|-ql|-qf * $").installs("with -e -U --erase --install --upgrade"),
    tool("apk", "").queries("info|list|search").installs("add|del"),
    program("pacman yay").queries("-Q|-Qi|-Ql|-Qs|-Ss|-Si $, -Q|-Qi|-Ql|-Qs|-Ss|-Si * $").installs("with -S -R -U"),
    tool("snap flatpak port winget choco scoop", "").queries("list|search|info $, search|info * $").installs("install|remove"),

    program("diskpart bcdedit takeown sdelete remove-partition initialize-disk clear-content clear-recyclebin
             clear-eventlog").destroys("*"),
    program("cipher").destroys("/w*|/W*"),
    program("robocopy").destroys("* /MIR|/mir|/PURGE|/purge|/MOVE|/move"),
    program("wsl").destroys("with --unregister"),
    program("wevtutil").destroys("cl|clear-log"),
    program("reg").changes("add|import|DELETE|ADD"),
    program("sc net").changes("stop|config, * /delete|/add"),
    program("schtasks").changes("* /delete|/Delete|/create|/Create"),
    program("icacls").changes("* /grant*|/reset|/deny|/setowner|/t|/T"),
    program("netsh").changes("* set|reset"),
    program("taskkill stop-process stop-service remove-service set-executionpolicy set-mppreference remove-itemproperty
             remove-localuser remove-aduser remove-vm remove-azresourcegroup unregister-scheduledtask disable-computerrestore")
        .changes("*"),
];
