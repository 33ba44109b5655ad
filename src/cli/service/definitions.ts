/** How each platform's service manager is told to keep a gateway running. */
import { join } from "node:path";

export interface Service {
  command: string[];
  variables: Record<string, string>;
  userHome: string;
  /** Holdfast's home folder. */
  home: string;
  /** Tells apart the gateways of several homes. Empty for the usual one. */
  suffix: string;
}

export interface Definition {
  path: string;
  text: string;
  /** The commands that start it, now and from now on. */
  start: string[];
  remove: string[];
}

/** Longer than the default of `gateway.drainMs`, so that a rolling restart is not cut short. */
const STOP_SECONDS = 90;

/** Both managers start it again after a crash, but not after `gateway stop`, which exits with 0. */
export function systemdUnit({ command, variables, userHome, suffix }: Service, configHome?: string): Definition {
  const name = `holdfast${suffix}.service`;
  const path = join(configHome || join(userHome, ".config"), "systemd", "user", name);
  // JSON's escapes are among systemd's. Specifiers are expanded even inside quotes.
  const quoted = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");
  // Variables are expanded in the arguments, but not in the program's path.
  const words = command.map((word, at) => quoted(at === 0 ? word : word.split("$").join("$$")));
  const text = `[Unit]
Description=Holdfast gateway

[Service]
ExecStart=${words.join(" ")}
${Object.entries(variables)
  .map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=5
TimeoutStopSec=${STOP_SECONDS}
# The gateway ends its own commands, once it has recorded how far they got.
KillMode=mixed
# By default, a command that runs out of memory would take the gateway with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
  return {
    path,
    text,
    start: ["systemctl --user daemon-reload", `systemctl --user enable --now ${name}`, "loginctl enable-linger"],
    remove: [`systemctl --user disable --now ${name}`, `rm ${forShell(path)}`],
  };
}

export function launchdAgent({ command, variables, userHome, home, suffix }: Service): Definition {
  const label = `local.holdfast.gateway${suffix}`;
  const path = join(userHome, "Library", "LaunchAgents", `${label}.plist`);
  const string = (value: string): string =>
    `<string>${value.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
  const environment = Object.entries(variables).map(([key, value]) => `<key>${key}</key>${string(value)}`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${environment.join("\n    ")}
  </dict>
  <!-- Without this, launchd throttles the gateway and every command that it runs. -->
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key>
  <dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${STOP_SECONDS}</integer>
  <key>StandardErrorPath</key>${string(join(home, "gateway.log"))}
</dict>
</plist>
`;
  return {
    path,
    text,
    start: [`launchctl bootstrap gui/$(id -u) ${forShell(path)}`],
    remove: [`launchctl bootout gui/$(id -u)/${label}`, `rm ${forShell(path)}`],
  };
}

function forShell(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
