import type { Area } from "./layout.ts";
import type { Limits, Mechanism } from "./mechanism.ts";

const services = (...names: string[]): string =>
  `(allow mach-lookup ${names.map((name) => `(global-name "com.apple.${name}")`).join(" ")})`;

/** Launch Services, Apple events, the pasteboard and the keychain are left out: each leads out of the sandbox. */
const PROCESSES = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm)",
  "(allow signal (target same-sandbox))",
  "(allow process-info* (target same-sandbox))",
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  // Java asks about the processor with a call that counts as a write.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  "(allow system-socket (socket-domain AF_UNIX))",
  services("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper", "logd"),
];

/** They come after the areas, because the last rule that matches decides. */
const ESSENTIAL_FILES = [
  "(allow file-read-metadata)",
  '(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))',
  '(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
  '(deny file-read-data file-write* (regex #"^/dev/tty"))',
];

const NETWORK = [
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  '(allow network-bind network-inbound (local ip "*:*"))',
  "(allow system-socket)",
  services("trustd", "trustd.agent", "networkd", "ocspd"),
  services("SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"),
];

export const seatbelt: Mechanism = {
  name: "Seatbelt",
  mounts: false,
  remedy: "Start Holdfast outside any other sandbox",
  wrap(limits) {
    const paths: string[] = [];
    // Paths are parameters, so that no name can become part of the profile.
    const profile = rules(limits, (path) => `(param "P${paths.push(path) - 1}")`).join("\n");
    const parameters = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
    return { command: ["/usr/bin/sandbox-exec", "-p", profile, ...parameters, "--"] };
  },
};

function rules({ layout, network, scratch }: Limits, parameter: (path: string) => string): string[] {
  const watched = [...layout.watched];
  const absent = watched.flatMap(([path, { found }]) => (found === "nothing" ? path : []));
  const fixed = [...layout.pinned, ...watched.flatMap(([, { links }]) => links.map(({ path }) => path))];
  const writable = layout.areas.filter(({ access }) => access === "write").map(({ path }) => path);
  const ownSockets = `(subpath ${parameter(scratch.temporary)})`;
  return [
    ...PROCESSES,
    ...layout.areas.flatMap((area) => areaRules(area, `(subpath ${parameter(area.path)})`)),
    ...absent.map((path) => `(deny file-write* (subpath ${parameter(path)}))`),
    ...[...fixed, ...writable].map((path) => `(deny file-write-unlink (literal ${parameter(path)}))`),
    ...ESSENTIAL_FILES,
    `(allow network-bind network-inbound (local unix-socket ${ownSockets}))`,
    `(allow network-outbound (remote unix-socket ${ownSockets}))`,
    ...(network ? NETWORK : []),
  ];
}

function areaRules({ access }: Area, filter: string): string[] {
  return [
    `(${access === "hidden" ? "deny" : "allow"} file-read* ${filter})`,
    `(${access === "write" ? "allow" : "deny"} file-write* ${filter})`,
  ];
}
