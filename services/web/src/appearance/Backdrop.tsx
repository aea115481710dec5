import { del, get, set } from "idb-keyval";
import { useEffect, useState } from "react";
import { useAppearance } from "./settings";

const KEY = "cogward.backdrop";

/** Keeps a picture or clip in this browser, or removes it. */
export async function keepBackdrop(file?: File) {
  await (file ? set(KEY, file) : del(KEY));
  useAppearance.setState({ backdrop: file ? Date.now() : 0 });
}

function Picture() {
  const [media, setMedia] = useState<{ url: string; clip: boolean }>();
  useEffect(() => {
    void get<File>(KEY).then(
      (file) => file && setMedia({ url: URL.createObjectURL(file), clip: file.type.startsWith("video/") }),
    );
  }, []);
  useEffect(() => media && (() => URL.revokeObjectURL(media.url)), [media]);
  if (!media) return null;
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  return (
    <>
      {media.clip ? <video src={media.url} autoPlay={!still} loop muted playsInline /> : <img src={media.url} alt="" />}
      <div className="scrim" />
    </>
  );
}

export function Backdrop() {
  const { backdrop, light, drift, grain } = useAppearance();
  return (
    <div className="backdrop" aria-hidden>
      {backdrop > 0 && <Picture key={backdrop} />}
      {light > 0 && <div className="light" data-drift={drift || undefined} />}
      {grain > 0 && <div className="grain" />}
    </div>
  );
}
