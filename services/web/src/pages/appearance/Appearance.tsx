import { Minus, Plus } from "lucide-react";
import type { PointerEvent } from "react";
import { keepBackdrop } from "@/appearance/Backdrop";
import { DEFAULTS, type Look, LOOKS, PALETTES, useAppearance } from "@/appearance/settings";
import { act, Button, Check, IconButton, Page, Section, Segmented, TextField } from "@/ui";
import "./appearance.css";

const set = useAppearance.setState;

type Dials = "tint" | "grain" | "light" | "lightX" | "lightY" | "blur" | "fill" | "scrim";

function Dial({ label, name }: { label: string; name: Dials }) {
  const value = useAppearance((settings) => settings[name]);
  return (
    <label className="dial">
      {label}
      <input
        type="range"
        min={0}
        max={1}
        step={0.01}
        value={value}
        onChange={(event) => set({ [name]: event.target.valueAsNumber })}
      />
      <span className="figure muted" aria-hidden>
        {value || name !== "light" ? `${Math.round(value * 100)}%` : "Off"}
      </span>
    </label>
  );
}

function LookOption({ look, name, children }: { look: Look; name: string; children: string }) {
  const chosen = useAppearance((settings) => settings.look === look);
  return (
    <button type="button" className="option" aria-pressed={chosen} onClick={() => set(LOOKS[look])}>
      <span className={`sketch ${look}`}>
        <i />
        <i />
        <i />
        <i />
      </span>
      <strong>{name}</strong>
      <span className="muted">{children}</span>
    </button>
  );
}

function Colours() {
  const { colours } = useAppearance();
  return (
    <div className="card padded stack">
      <div className="swatches">
        {Object.entries(PALETTES).map(([name, preset]) => (
          <button
            key={name}
            type="button"
            className="option"
            aria-pressed={String(preset) === String(colours)}
            onClick={() => set({ colours: preset })}
          >
            <span>
              {preset.map((colour) => (
                <i key={colour} style={{ background: colour }} />
              ))}
            </span>
            {name}
          </button>
        ))}
      </div>
      <div className="row">
        {colours.map((colour, n) => (
          <input
            key={n}
            type="color"
            aria-label={`Colour ${n + 1}`}
            value={colour}
            onChange={(event) => set({ colours: colours.with(n, event.target.value) })}
          />
        ))}
        <IconButton
          icon={Plus}
          label="Add a colour"
          disabled={colours.length > 2}
          onClick={() => set({ colours: [...colours, colours.at(-1)!] })}
        />
        <IconButton
          icon={Minus}
          label="Remove a colour"
          disabled={colours.length < 2}
          onClick={() => set({ colours: colours.slice(0, -1) })}
        />
        <small>The last colour is the accent.</small>
      </div>
      <Dial label="Tint" name="tint" />
      <Dial label="Grain" name="grain" />
    </div>
  );
}

function place(event: PointerEvent) {
  if (!event.buttons) return;
  const box = event.currentTarget.getBoundingClientRect();
  set({ lightX: (event.clientX - box.left) / box.width, lightY: (event.clientY - box.top) / box.height });
}

function Light() {
  const { light, drift } = useAppearance();
  return (
    <div className="card padded stack">
      <Dial label="Strength" name="light" />
      {light > 0 && <Check label="Drift slowly" checked={drift} onChange={() => set({ drift: !drift })} />}
      {light > 0 && !drift && (
        <>
          <div className="light-pad" title="Drag to place the light" onPointerDown={place} onPointerMove={place} />
          <Dial label="Across" name="lightX" />
          <Dial label="Down" name="lightY" />
        </>
      )}
    </div>
  );
}

export default function Appearance() {
  const { scheme, panels, backdrop } = useAppearance();
  const reset = () => act(() => keepBackdrop().then(() => set(DEFAULTS)));
  return (
    <Page
      title="Appearance"
      lead="These settings stay on this device."
      actions={<Button onClick={reset}>Reset</Button>}
    >
      <Section
        title="Look"
        actions={
          <Segmented
            label="Mode"
            value={scheme}
            onChange={(next) => set({ scheme: next })}
            options={{ system: "System", light: "Light", dark: "Dark" }}
          />
        }
      >
        <div className="columns">
          <LookOption look="instrument" name="Instrument">
            Hairlines, square corners and monospaced figures, with the chat in the centre.
          </LookOption>
          <LookOption look="canvas" name="Canvas-first">
            The blueprint is the ground. Panels float above it and the menu is a rail.
          </LookOption>
        </div>
      </Section>
      <div className="columns">
        <div className="stack">
          <Section title="Palette">
            <Colours />
          </Section>
          <Section title="Backdrop">
            <div className="card padded stack">
              <TextField
                label="Your own picture or clip"
                type="file"
                accept="image/*,video/*"
                onChange={({ target }) => target.files?.[0] && act(() => keepBackdrop(target.files?.[0]))}
              />
              {backdrop > 0 && <Dial label="Scrim" name="scrim" />}
              {backdrop > 0 && <Button onClick={() => keepBackdrop()}>Remove the backdrop</Button>}
            </div>
          </Section>
        </div>
        <div className="stack">
          <Section title="Panels">
            <div className="card padded stack">
              <Segmented
                label="Panels"
                value={panels}
                onChange={(next) => set({ panels: next })}
                options={{ solid: "Solid", glass: "Glass" }}
              />
              {panels === "glass" && <Dial label="Blur" name="blur" />}
              {panels === "glass" && <Dial label="Fill" name="fill" />}
            </div>
          </Section>
          <Section title="Light">
            <Light />
          </Section>
        </div>
      </div>
    </Page>
  );
}
