import { useTitle } from "@/ui";
import { Bench } from "./bench/Bench";
import { TopBar } from "./bench/TopBar";
import { useWorkspace } from "./current";
import { useNews } from "./news";

export function Workbench() {
  const { id, name } = useWorkspace();
  useTitle(name);
  useNews(id);
  return (
    <>
      <TopBar />
      <Bench />
    </>
  );
}
