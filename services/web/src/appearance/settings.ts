import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Look = "instrument" | "canvas";

export const PALETTES: Record<string, string[]> = {
  Graphite: ["#667085", "#3f4a5c", "#4cb8c4"],
  Lime: ["#5d7a1e", "#1f6f54", "#a3d92b"],
  Cobalt: ["#2748c8", "#5b34b8", "#5c93ff"],
  Ember: ["#a8431c", "#7a1f3d", "#ff8f40"],
  Moss: ["#3f6b45", "#6b6a34", "#7fbf8a"],
};

/** Dials run from 0 to 1. */
export const DEFAULTS = {
  look: "instrument" as Look,
  scheme: "system" as "system" | "light" | "dark",
  colours: PALETTES.Graphite!,
  tint: 0.5,
  grain: 0,
  light: 0,
  lightX: 0.8,
  lightY: 0.1,
  drift: false,
  panels: "solid" as "solid" | "glass",
  blur: 0.5,
  fill: 0.7,
  scrim: 0.7,
  backdrop: 0, // When the picture or clip was chosen; 0 for none.
};

/** What a look brings along, besides its layout. Each can be changed afterwards. */
export const LOOKS: Record<Look, Partial<typeof DEFAULTS>> = {
  instrument: { look: "instrument", light: 0, panels: "solid" },
  canvas: { look: "canvas", light: 0.4, panels: "glass" },
};

export const useAppearance = create(persist(() => DEFAULTS, { name: "cogward.appearance" }));

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const { look, scheme, panels, colours, tint, grain, light, lightX, lightY, blur, fill, scrim } =
    useAppearance.getState();
  const { dataset, style } = document.documentElement;
  Object.assign(dataset, {
    look,
    panels,
    scheme: scheme === "system" ? (darkSystem.matches ? "dark" : "light") : scheme,
  });
  const palette = { first: colours[0], second: colours[1] ?? colours[0], third: colours.at(-1) };
  for (const [name, value] of Object.entries({ ...palette, tint, grain, light, lightX, lightY, blur, fill, scrim }))
    style.setProperty(`--${name}`, String(value));
}

apply();
useAppearance.subscribe(apply);
darkSystem.addEventListener("change", () => useAppearance.setState({}));
addEventListener("storage", ({ key }) => key === "cogward.appearance" && useAppearance.persist.rehydrate());
