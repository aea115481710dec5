import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, dataOf, Refusal, type Schemas } from "@/api";

export const Me = createContext<Schemas["User"] | null>(null);

/** The person who is signed in. */
export const useMe = () => use(Me)!;

export const useAdmin = () => useMe().role === "admin";

async function whoAmI() {
  try {
    return await dataOf(api.GET("/me"));
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return null;
    throw error;
  }
}

export const useSession = () => useQuery({ queryKey: ["session"], queryFn: whoAmI });

export async function signOut(everywhere = false) {
  await api.DELETE("/session", { params: { query: { everywhere } } });
  sessionStorage.clear();
  location.assign("/sign-in");
  await new Promise(() => {}); // Nothing more may be asked of the server from this page.
}
