import{j as e,P as m,B as g,a7 as u,a5 as x,l as O,m as j,F as A,a8 as k,a1 as s}from"./index-DZOgtCPn.js";import{a as y}from"./Tokens-WbzCRwjt.js";import{I as T}from"./scope-72Hr_X6m.js";import"./figures-vgm1Zd84.js";const{origin:t}=location,$=a=>({openai:{about:"To a program that speaks OpenAI’s chat API, a workspace is a model. A run that waits for approval says so, with a link.",settings:{"Base URL":`${t}/v1`,Model:a,"API key":"your token"},language:"python",example:`import os

from openai import OpenAI

client = OpenAI(base_url="${t}/v1", api_key=os.environ["COGWARD_TOKEN"])
reply = client.chat.completions.create(
    model="${a}",
    messages=[{"role": "user", "content": "What changed this week?"}],
)
print(reply.choices[0].message.content)`},mcp:{about:"An editor’s agent gets this workspace’s granted tools and approved gears. Policy decides each call, and those that need a person come to the inbox.",settings:{URL:`${t}/mcp/${a}`,Transport:"streamable HTTP",Header:"Authorization: Bearer TOKEN"},language:"json",example:JSON.stringify({mcpServers:{cogward:{type:"http",url:`${t}/mcp/${a}`,headers:{Authorization:"Bearer TOKEN"}}}},null,2)},http:{about:"All that these pages do goes through the public API.",settings:{"Base URL":`${t}${s}`,OpenAPI:`${t}${s}/openapi.json`},language:"sh",example:`curl "${t}${s}/workspaces/${a}/runs?wait=60" \\
  -H "Authorization: Bearer $COGWARD_TOKEN" \\
  -H "Content-Type: application/json" \\
  -d '{"input": "What changed this week?"}'`},cli:{about:"The command line and the terminal UI work from any machine that can reach this one.",settings:{COGWARD_URL:t,COGWARD_TOKEN:"your token"},language:"sh",example:`export COGWARD_URL=${t}
export COGWARD_TOKEN=TOKEN
cogward run -w ${a} "What changed this week?"`}}),w={openai:"OpenAI clients",mcp:"MCP clients",http:"HTTP",cli:"Command line"};function C({workspace:a}){const[o,i]=O("show","openai"),n=$(a),{about:c,settings:l,language:p,example:h}=n[o]??n.openai;return e.jsxs(e.Fragment,{children:[e.jsx(j,{label:"Client",value:o,onChange:i,options:w}),e.jsxs("div",{className:"card padded stack secret",children:[e.jsx("p",{children:c}),e.jsx(A,{of:Object.fromEntries(Object.entries(l).map(([r,d])=>[r,e.jsx("code",{children:d},r)]))}),e.jsx(k,{language:p,code:h})]})]})}function P(){return e.jsx(m,{title:"Connect",lead:"Other programs can work in a workspace, under the same tokens, policy, budgets and audit.",children:e.jsx(T,{right:"mayWork",children:(a,o)=>e.jsxs("div",{className:"stack",children:[e.jsxs("div",{className:"row",children:[o,e.jsx(g,{tone:"primary",icon:u,onClick:()=>x(e.jsx(y,{workspace:a.name})),children:"Make a token for it"})]}),e.jsx(C,{workspace:a.name})]})})})}export{P as default};
