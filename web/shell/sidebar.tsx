import { signal } from "@preact/signals";
import {
  Activity,
  Anchor,
  CalendarClock,
  ChartColumn,
  LogOut,
  Monitor,
  Moon,
  Search,
  ShieldCheck,
  SquarePen,
  Sun,
  X,
} from "lucide";
import type { VNode } from "preact";
import { ancestorsOf, descendsFrom } from "../../src/core/family.ts";
import { newId } from "../../src/core/ids.ts";
import type { SessionInfo } from "../../src/core/protocol.ts";
import { MAIN_SESSION } from "../../src/core/session.ts";
import { recentSessions, waitingCount } from "../gateway/overview.ts";
import { signOut } from "../gateway/sign-in.ts";
import { Icon, IconButton } from "../parts/icon.tsx";
import { nameOf, StateMark } from "../parts/session.tsx";
import { chatLink, route } from "./route.ts";
import { THEMES, theme } from "./theme.ts";

const PLACES = [
  { view: "sessions", name: "Sessions", icon: Search },
  { view: "approvals", name: "Approvals", icon: ShieldCheck },
  { view: "jobs", name: "Jobs", icon: CalendarClock },
  { view: "usage", name: "Usage", icon: ChartColumn },
  { view: "health", name: "Health", icon: Activity },
];
const URGENCY = ["awaiting_approval", "running"] as const;
const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

/** On a narrow screen, where the sidebar is a drawer. */
export const menuOpen = signal(false);

export function closeMenu(): void {
  menuOpen.value = false;
}

function newChat(): void {
  location.hash = chatLink(newId("web").replace("_", ":"));
}

export function Sidebar(): VNode {
  const waiting = waitingCount();
  const recent = recentSessions.data?.sessions.filter(
    ({ key }) => key !== MAIN_SESSION && ancestorsOf(key).length === 0,
  );
  const main = recentSessions.data?.sessions.find(({ key }) => key === MAIN_SESSION);
  const nextTheme = (): void => {
    theme.value = THEMES[THEMES.indexOf(theme.value) + 1] ?? THEMES[0];
  };
  return (
    <nav class="sidebar" aria-label="Main">
      <div class="brand">
        <span class="logo">
          <Icon of={Anchor} />
        </span>
        <strong>Holdfast</strong>
        <IconButton class="narrow-only" icon={X} label="Close the menu" onClick={closeMenu} />
      </div>
      <button type="button" class="place" onClick={newChat}>
        <Icon of={SquarePen} /> New chat
      </button>
      {PLACES.map(({ view, name, icon }) => (
        <a
          key={view}
          class="place"
          href={`#/${view}`}
          aria-current={route.value.view === view && "page"}
          onClick={closeMenu}
        >
          <Icon of={icon} /> {name}
          {view === "approvals" && waiting > 0 && <span class="count">{waiting}</span>}
        </a>
      ))}
      <h2>Chats</h2>
      <ul class="recent">
        <Recent sessionKey={MAIN_SESSION} session={main} />
        {recent?.map((session) => (
          <Recent key={session.key} sessionKey={session.key} session={session} />
        ))}
      </ul>
      <div class="sidebar-foot">
        <IconButton icon={THEME_ICONS[theme.value]} label={`Theme: ${theme.value}`} onClick={nextTheme} />
        <IconButton icon={LogOut} label="Sign out" onClick={signOut} />
      </div>
    </nav>
  );
}

function Recent({ sessionKey, session }: { sessionKey: string; session: SessionInfo | undefined }): VNode {
  const { view, session: shown } = route.value;
  const current = view === "chat" && [shown, ...ancestorsOf(shown)].includes(sessionKey);
  const family = recentSessions.data?.sessions.filter(({ key }) => key === sessionKey || descendsFrom(key, sessionKey));
  const state = URGENCY.find((wanted) => family?.some((it) => it.state === wanted));
  return (
    <li>
      <a class="place" href={chatLink(sessionKey)} aria-current={current && "page"} onClick={closeMenu}>
        <bdi class="clip">{nameOf(sessionKey, session)}</bdi>
        {session && !["web", MAIN_SESSION].includes(session.channel) && <span class="tag clip">{session.channel}</span>}
        {state && <StateMark state={state} />}
      </a>
    </li>
  );
}
